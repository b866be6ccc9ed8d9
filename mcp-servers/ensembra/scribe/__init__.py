"""Documents, rendered from the journal."""
