"""How often the set of models that may be the best holds the best one, and how large it is."""

from __future__ import annotations

import numpy as np

from foldwise.comparison.across_datasets import contenders
from foldwise.comparison.ranking import ComparisonSpec
from simulations.run import Run, row, table


def simulate(run: Run, name: str, means: np.ndarray, spreads: np.ndarray | float, datasets: int) -> tuple:
    """Return how often the first model is kept, the set's mean size, and how often any model is not kept."""
    random, spec = run.random(name), ComparisonSpec(list(map(str, range(len(means)))), "score", True)
    found = []
    for _ in range(run.studies):
        _, kept = contenders(spec, spec.ranks(random.normal(means, spreads, (datasets, len(means)))))
        found.append(("0" in kept, len(kept), len(kept) < len(means)))
    return tuple(np.mean(found, axis=0))


def report(run: Run) -> None:
    uneven = np.geomspace(0.3, 3, 6)
    cases = [  # a name, the means, the standard deviations, the data sets, the least coverage, the most size
        ("6 equal", np.zeros(6), 1.0, 10, 0.93, 6),
        ("6 equal", np.zeros(6), 1.0, 20, 0.93, 6),
        ("17 equal", np.zeros(17), 1.0, 10, 0.93, 17),
        ("6 equal, deviations 0.3 to 3: the steadiest", np.zeros(6), uneven, 10, 0.92, 6),
        ("6 equal, deviations 0.3 to 3: the least steady", np.zeros(6), uneven[::-1], 10, 0.92, 6),
        ("6 graded", np.linspace(0, -3, 6), 1.0, 10, 0.93, 2.9),
        ("17 graded", np.linspace(0, -3, 17), 1.0, 10, 0.93, 7.6),
    ]
    rows = []
    for name, means, spreads, datasets, coverage, most in cases:
        covered, size, any_out = simulate(run, f"{name} {datasets}", means, spreads, datasets)
        run.check(covered >= coverage, f"{name}, {datasets} data sets: coverage at least {coverage}")
        run.check(size <= most, f"{name}, {datasets} data sets: mean size at most {most}")
        rows.append(row(name, str(datasets), covered, f"{size:.2f}", any_out))
    table(["Models", "Data sets", "Holds the best", "Mean size", "Some model is ruled out"], rows)
