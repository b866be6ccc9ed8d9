"""The links through which a seat is answered, and the one exit from this machine."""
