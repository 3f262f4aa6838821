"""A rate, in one file."""

from foldwise.metrics.catalog import register
from foldwise.metrics.classification import rate
from foldwise.metrics.metric import Trials

register(
    rate(
        "toy_tnr",
        Trials("negatives", correct=True),
        description="TN / (TN + FP)",
        undefined="every test row is of {which}",
    )
)
