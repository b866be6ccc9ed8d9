"""Describes a project as a whole: its layout, manifests, commands and history."""
