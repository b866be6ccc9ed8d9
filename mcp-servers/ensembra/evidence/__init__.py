"""What really changed, and whether it works."""
