"""The rules from Execute to the final verdict."""
