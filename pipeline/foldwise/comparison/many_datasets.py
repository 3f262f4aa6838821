# FORWARDER: use across_datasets.tukey_among
from foldwise.comparison.across_datasets import tukey_over_blocks

__all__ = ["tukey_over_blocks"]
