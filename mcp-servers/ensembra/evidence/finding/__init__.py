"""Finds a project's packages and its own commands, and tells what a command does. It runs nothing."""
