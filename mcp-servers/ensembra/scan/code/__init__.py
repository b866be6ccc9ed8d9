"""Follows imports and references, and quotes code."""
