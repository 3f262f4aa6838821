# FORWARDER
from foldwise.terminal.progress import print_plan, print_warnings

__all__ = ["print_plan", "print_warnings"]
