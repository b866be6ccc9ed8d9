"""What every part of the conductor shares."""
