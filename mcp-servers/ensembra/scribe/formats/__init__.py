"""A document as blocks, and the formats that blocks are rendered in."""
