# FORWARDER: use `foldwise.outfolder`.
from foldwise.outfolder import replace_file, writing_to

__all__ = ["replace_file", "writing_to"]
