"""The daily and weekly reports."""
