# FORWARDER: use results.lookup.of_cell(dataset, model), which gives scoring.aggregate.Score by metric
from typing import NamedTuple


class SummaryRow(NamedTuple):
    dataset: str
    model: str
    resampling: str
    metric: str
    value: float
    sd: float
    low: float
    high: float
    pooled: float
    how: str
    splits: int
    status: str
    reason: str
