"""Summaries that code makes of files which nobody should have to read line by line."""
