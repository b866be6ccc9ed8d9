"""The rules, without I/O: events in, next step out."""
