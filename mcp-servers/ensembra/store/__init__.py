"""What is kept on disk: journals, settings, grants, presets and prompts."""
