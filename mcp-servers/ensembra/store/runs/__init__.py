"""What is stored for each run."""
