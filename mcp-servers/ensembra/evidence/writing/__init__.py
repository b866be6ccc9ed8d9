"""Changes the user's files and repository: undo, merge, commit and push."""
