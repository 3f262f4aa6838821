"""Racing against the full search, and TPE against random search, by nested cross-validation on real data.

python benchmarks/tuning.py [DATASET ...]

Racing should save at least 35% of the inner fits, and lose at most 0.003 of accuracy on average.
"""

import sys
import tempfile

import pandas as pd

import foldwise

DATASETS = ["wine", "wdbc", "bcw", "bld", "hea", "pid"]
SPACE = {"C": {"loguniform": [0.01, 1000]}, "gamma": {"loguniform": [0.0001, 1]}}
OUTER, INNER = {"name": "kfold", "folds": 5}, {"name": "kfold", "folds": 10}
CANDIDATES, BUDGET = 60, 30
MIN_SAVED, MAX_LOSS = 0.35, 0.003


def search(dataset, method, draws, folder):
    """Return the outer accuracy, the choices and the inner fits. The searches share one cache."""
    model = {"tune": SPACE, "tuning": {"method": method, "draws": draws, "resampling": INNER}}
    settings = {"cache": f"{folder}/cache", "out": f"{folder}/{method}{draws}", "tracking": False}
    results = foldwise.evaluate([dataset], {"svm_rbf": model}, OUTER, quiet=True, **settings)
    [accuracy] = results.summary.query("metric == 'accuracy'").value
    return accuracy, results.fits.chosen, sum(results.manifest["inner_fits"].values())


def measure(dataset):
    with tempfile.TemporaryDirectory() as folder:
        full, choices, fits = search(dataset, "random", CANDIDATES, folder)
        race, race_choices, race_fits = search(dataset, "race", CANDIDATES, folder)
        random, tpe = (search(dataset, method, BUDGET, folder)[0] for method in ("random", "tpe"))
    print(f"{dataset} is done", file=sys.stderr)
    return {
        "fits saved": 1 - race_fits / fits,
        "same choice": (choices == race_choices).mean(),
        f"random, {CANDIDATES}": full,
        f"race, {CANDIDATES}": race,
        "race's loss": full - race,
        f"random, {BUDGET}": random,
        f"tpe, {BUDGET}": tpe,
        "tpe's gain": tpe - random,
    }


if __name__ == "__main__":
    table = pd.DataFrame({dataset: measure(dataset) for dataset in sys.argv[1:] or DATASETS}).T
    mean, error = table.mean(), table.sem()
    table.loc["mean"], table.loc["standard error"] = mean, error
    print(table.to_string(float_format="{:.4f}".format))
    if mean["fits saved"] < MIN_SAVED or mean["race's loss"] > MAX_LOSS:
        raise SystemExit("Racing misses its target.")
