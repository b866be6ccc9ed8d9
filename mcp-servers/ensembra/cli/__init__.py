"""The command-line door: parses and prints, nothing else."""
