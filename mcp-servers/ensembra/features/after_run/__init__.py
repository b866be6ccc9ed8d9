"""What the user can do with the edits of a run that has ended: undo them, or publish them."""
