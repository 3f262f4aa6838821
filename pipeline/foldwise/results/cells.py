# FORWARDER: use scoring.design.Design and predictions.Predictions
from typing import Any

Arrays = Any
Design = Any
