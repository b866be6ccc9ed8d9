"""Confines one command, from a process of its own that loads little else."""
