"""One module for each group of MCP tools."""
