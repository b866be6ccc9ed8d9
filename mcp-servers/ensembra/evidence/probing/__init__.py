"""Runs the scripts with which auditors show a fault. Models write them, so they are confined."""
