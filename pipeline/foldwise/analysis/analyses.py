# FORWARDER
from foldwise.analyses.registry import analyse, write_analyses

__all__ = ["analyse", "write_analyses"]
