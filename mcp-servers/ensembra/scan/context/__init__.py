"""Chooses the code that a seat reads in its brief."""
