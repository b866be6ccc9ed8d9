"""Collects the evidence about a change: its diff, its checks and its risk."""
