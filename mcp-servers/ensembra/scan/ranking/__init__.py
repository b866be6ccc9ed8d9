"""Orders a project's files by how likely a request is to be about them."""
