"""The command-line entry point: parses and prints, nothing else."""
