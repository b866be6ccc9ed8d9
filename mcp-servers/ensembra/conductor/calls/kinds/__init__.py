"""The kinds of call. Each module has the task, the material and the schema of a few of them."""
