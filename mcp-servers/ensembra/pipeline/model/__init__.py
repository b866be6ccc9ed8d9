"""What a run is made of: its stages, its state and its records."""
