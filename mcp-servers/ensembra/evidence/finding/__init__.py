"""Finds a project's packages and commands, and tells what a command does. It runs nothing."""
