"""Reads and writes git repositories: the user's, and Ensembra's own store of snapshots."""
