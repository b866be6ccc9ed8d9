"""The `config` command: showing, changing and undoing settings."""
