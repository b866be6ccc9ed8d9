"""Collects the facts and the reading for a handover document."""
