"""The ways of finding a secret in a text. `every.py` runs them all."""
