# FORWARDER: use Score.how_sentence
from foldwise.resampling.schemes.bootstrap import ESTIMATES

__all__ = ["ESTIMATES"]
