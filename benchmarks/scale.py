"""How time and memory grow with rows, models and fits, and what the engine costs a fit.

python benchmarks/scale.py [rows] [models] [fits] [engine]
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import FOLDWISE, run, use_two_cores

INPUTS = 20
GB = 1e9


def table(folder, rows):
    random = np.random.RandomState(0)
    X = random.normal(size=(rows, INPUTS))
    frame = pd.DataFrame(X).add_prefix("x").assign(y=(X[:, 0] + random.normal(size=rows) > 0).astype(int))
    frame.to_parquet(folder / f"{rows}.parquet")
    return f"{rows}.parquet"


def naive_bayes(folder, rows, models):
    """Each setting is a fit of its own: there is no shortcut for naive Bayes."""
    grid = [1e-9 * (i + 1) for i in range(models)]
    study = {
        "models": {"naive_bayes": {"grid": {"var_smoothing": grid}}},
        "resampling": "kfold",
        "cache": f"{rows}-{models}",
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    return run([*FOLDWISE, "study.yaml", table(folder, rows), "target=y"], folder, watch_memory=True)


def tenfold(folder, what, small, large):
    before, after = naive_bayes(folder, *small), naive_bayes(folder, *large)
    allowed = 1.5 * GB + 6 * large[0] * INPUTS * 8
    print(
        f"ten times the {what}: {before.seconds:.1f} s to {after.seconds:.1f} s, "
        f"{after.seconds / before.seconds:.1f} times (at most 12); "
        f"peak of all processes {after.all_bytes / GB:.2f} GB (at most {allowed / GB:.2f})"
    )


def many_fits(folder):
    study = {
        "datasets": ["iris"],
        "models": {"naive_bayes": {"grid": {"var_smoothing": [1e-9 * (i + 1) for i in range(20)]}}},
        "resampling": {"name": "repeated_kfold", "folds": 10, "repeats": 500},
    }
    (folder / "many.yaml").write_text(json.dumps(study))
    measured = run([*FOLDWISE, "many.yaml"], folder, watch_memory=True)
    print(
        f"100,000 fits: {measured.seconds:.0f} s; "
        f"the parent peaks at {measured.own_bytes / GB:.2f} GB (at most 1.5)"
    )


def engine_cost(folder):
    """CPU time of the study's own process while it hands out fits and caches their results."""
    from foldwise.config.schema import parse_config
    from foldwise.engine.plan import Plan
    from foldwise.runner import fit_all
    from foldwise.study.build import build_study

    for engine in ("local", "dask"):
        for repeats, model, size in (
            (500, "naive_bayes", "small fits, sent in bulk"),
            (10, "forest", "fits sent one by one"),
        ):
            resampling = {"name": "repeated_kfold", "folds": 10, "repeats": repeats}
            config = {"datasets": ["wdbc"], "models": [model], "resampling": resampling, "engine": engine}
            study = build_study(parse_config(config | {"cache": str(folder / engine)}))
            plan, start = Plan(study), time.process_time()
            fits = fit_all(plan, None, quiet=True)["computed"]
            print(
                f"{engine}, {fits:,} {size}: "
                f"{1000 * (time.process_time() - start) / fits:.2f} ms of CPU a fit"
            )


PARTS = {
    "rows": lambda folder: tenfold(folder, "rows", (100_000, 1), (1_000_000, 1)),
    "models": lambda folder: tenfold(folder, "models", (100_000, 3), (100_000, 30)),
    "fits": many_fits,
    "engine": engine_cost,
}

if __name__ == "__main__":
    use_two_cores()
    with tempfile.TemporaryDirectory() as scratch:
        run([*FOLDWISE, "dataset=iris", "model=lda", "resampling=holdout"], scratch)  # creates the store
        for part in sys.argv[1:] or PARTS:
            PARTS[part](Path(scratch))
