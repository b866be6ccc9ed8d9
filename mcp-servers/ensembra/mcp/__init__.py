"""The MCP door: parses and prints, nothing else."""
