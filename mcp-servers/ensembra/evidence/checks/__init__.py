"""Finds and runs a project's own checks."""
