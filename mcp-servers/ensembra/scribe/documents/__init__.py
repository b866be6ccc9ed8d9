"""The documents that a run leaves behind."""
