"""Performs the step that the pipeline asks for, and journals the result."""
