"""Reads a project's files into an index of words and symbols."""
