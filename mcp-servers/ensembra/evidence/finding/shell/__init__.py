"""What a shell makes of the text of a command."""
