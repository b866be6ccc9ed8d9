"""How a quote is read and compared, for `quotes.py`."""
