"""What all providers share, including the one place where text leaves."""
