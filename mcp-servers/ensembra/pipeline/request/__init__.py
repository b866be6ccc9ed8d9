"""Reads a request, and picks the preset and depth for it."""
