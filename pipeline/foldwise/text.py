# FORWARDER
from foldwise.formatting import count, from_cell, printable, redact, to_cell

__all__ = ["count", "from_cell", "printable", "redact", "to_cell"]
