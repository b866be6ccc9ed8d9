"""The commands that are not a run, written once for the MCP server and the command line."""
