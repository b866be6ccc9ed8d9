"""Runs the project's checks for a run: which, when, and what to ask when they cannot tell."""
