"""Judges what a check said against the old code, which is tried in a scratch copy."""
