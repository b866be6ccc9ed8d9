"""Settings, presets, roles, and what the user has allowed."""
