"""Asks test runners and linters what they did, and reads their answers."""
