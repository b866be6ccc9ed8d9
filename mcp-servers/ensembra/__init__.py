"""Ensembra: models reason, code decides."""

__version__ = "0.2.0"
