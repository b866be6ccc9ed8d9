"""Ensembra: models reason, code decides."""

__version__ = "0.1.0"
