"""The MCP entry point: parses and prints, nothing else."""
