# FORWARDER
from foldwise.report.provenance import rebuilt_note

__all__ = ["rebuilt_note"]
