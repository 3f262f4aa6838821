"""How often do foldwise's tests and intervals mislead? Seeded simulations that print Markdown tables.

    python benchmarks/calibration.py [studies] [section ...]

The sections are the modules of simulations/sections; without a name, all run. The splits, scores, intervals
and tests are the product's own. The exit status is 1 if a target is missed.
"""

from __future__ import annotations

import importlib
import pkgutil
import sys

from simulations import sections
from simulations.run import ALPHA, Run
from threadpoolctl import threadpool_limits

STUDIES = 4_000


def main(arguments: list[str]) -> int | str:
    known = [module.name for module in pkgutil.iter_modules(sections.__path__)]
    names = [argument for argument in arguments if not argument.isdigit()]
    if unknown := [name for name in names if name not in known]:
        return f"{unknown[0]} is not a section. Choose from: {', '.join(known)}."
    run = Run(next((int(argument) for argument in arguments if argument.isdigit()), STUDIES))
    print(f"{run.studies:,} studies a row, alpha {ALPHA}\n")
    for name in names or known:
        section = importlib.import_module(f"{sections.__name__}.{name}")
        print(f"## {name}\n")
        with threadpool_limits(1):  # after the import, which may load another library with threads
            section.report(run)
    print("\n".join(f"MISSED {target}" for target in run.missed) or "All targets are met.")
    return 1 if run.missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
