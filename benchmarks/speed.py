"""foldwise against plain scikit-learn, as ratios of whole-process wall times.

    python benchmarks/speed.py [WORKLOAD ...] [--pairs N] [--small]

Each pair runs the peer, then foldwise, on two cores. foldwise starts from a study file with an empty
cache and an existing MLflow store, with tracking, statistics and the report on. The peer only scores.
It is given foldwise's splits, and its score on each must equal foldwise's: the accuracy, or in `loo` the
absolute error. The exit status is 1 if one does not. `--small` cuts the studies down to two splits where it
can, to try the script; the ratios then mean little.
"""

import argparse
import json
import pickle
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from measuring import FOLDWISE, fresh_experiment, run, use_two_cores
from sklearn.datasets import make_friedman1

from foldwise.config.schema import parse_config
from foldwise.resampling.draw import inner_splits
from foldwise.study.build import build_study

HERE = Path(__file__).resolve().parent
SWEEP = ["-m", "dataset=iris,wine,wdbc", "model=naive_bayes,lda,logistic,knn,tree"]
JOBLIB = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]

# The arguments of foldwise beside its study file, and the target.
WORKLOADS = {
    "panel": ([], 2.5),
    "tuned": ([], 2.5),
    "grid": ([], 3),
    "folds": ([], 4),
    "multirun": ([*SWEEP, "model.scale=standard", "resampling=repeated_kfold"], 5),
    "loo": (["friedman.csv", "target=y"], 6),
    "heavy": ([], 1),
}
SMALL = {"resampling": {"name": "kfold", "folds": 2}}
TOLERANCE = 1e-9  # a closed form and a refit round differently


def prepare(folder):
    X, y = make_friedman1(5000, 20, noise=1, random_state=0)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(folder / "friedman.csv", index=False)
    run([*FOLDWISE, "dataset=iris", "model=lda", "resampling=holdout"], folder)  # creates the store


def write_study(name, folder, small):
    """Write the study file, and for the peer its splits: training rows, test rows and inner splits."""
    config = yaml.safe_load((HERE / f"studies/{'folds' if name == 'multirun' else name}.yaml").read_text())
    config |= SMALL if small and name != "loo" else {}
    (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    splits = {} if name == "loo" else splits_of(config)  # there is only one way to leave each row out
    (folder / "splits.pickle").write_bytes(pickle.dumps(splits))


def splits_of(config):
    study, splits = build_study(parse_config(config)), {}
    for evaluation in study.evaluations:
        dataset, is_tuned = evaluation.dataset, any(model.is_tuned for model in evaluation.models)
        splits[dataset.name] = []
        for split in evaluation.splits:
            training = evaluation.resampling, dataset, split.train, dataset.y[split.train]
            inner = inner_splits(None, *training, study.settings.seed) if is_tuned else []
            splits[dataset.name].append((split.train, split.test, [(one.train, one.test) for one in inner]))
    return splits


def differing_scores(name, folder, out):
    """Return the data sets and models whose scores are not the peer's."""
    metric = "mae" if name == "loo" else "accuracy"
    scores = pd.read_csv(out / "scores.csv")
    cells = scores[scores["metric"] == metric].groupby(["dataset", "model"], sort=False)
    ours = {cell: rows.sort_values(["repeat", "fold"])["value"].to_numpy() for cell, rows in cells}
    theirs = {}
    for file in sorted(folder.glob("peer*.json")):
        theirs |= {(dataset, model): row for dataset, model, row in json.loads(file.read_text())}
        file.unlink()
    if name == "grid":  # the two name the points differently, and list them in the same order
        theirs = dict(zip(ours, theirs.values(), strict=True))
    if ours.keys() != theirs.keys():
        return ours.keys() ^ theirs.keys()
    return {cell for cell in ours if not np.allclose(ours[cell], theirs[cell], rtol=0, atol=TOLERANCE)}


def compare(name, folder, pairs, small):
    """Print the workload's line, and return whether the scores were the same."""
    arguments, target = WORKLOADS[name]
    write_study(name, folder, small)
    if name == "multirun":
        ours = [*arguments, *(["resampling.folds=2", "resampling.repeats=1"] if small else [])]
        theirs = [HERE / "peer_hydra.py", *SWEEP, *JOBLIB]
    else:
        ours, theirs = ["study.yaml", *arguments], [HERE / "peer.py", name]
    times, differing = [], set()
    for _ in range(pairs):
        shutil.rmtree(folder / "outputs/cache", ignore_errors=True)
        peer = run([sys.executable, *theirs], folder).seconds
        out = Path(tempfile.mkdtemp(dir=folder)) / "results"
        times.append((peer, run([*FOLDWISE, *ours, f"out={out}", fresh_experiment()], folder).seconds))
        differing |= differing_scores(name, folder, out)
    ratios = [peer / own for peer, own in times]
    peer, own = map(statistics.median, zip(*times, strict=True))
    print(
        f"{name:9} peer {peer:5.1f} s  foldwise {own:5.1f} s  {statistics.median(ratios):5.2f}x "
        f"({min(ratios):.2f} to {max(ratios):.2f}; target {target}x)  "
        + (f"DIFFERENT scores: {sorted(differing)}" if differing else "same scores"),
        flush=True,
    )
    return not differing


def repeat(folder, pairs):
    study = [*FOLDWISE, HERE / "studies/folds.yaml"]
    run(study, folder)
    imports = [sys.executable, "-c", "import sklearn.ensemble, pandas"]
    times = [(run(imports, folder).seconds, run(study, folder).seconds) for _ in range(pairs)]
    base, own = map(statistics.median, zip(*times, strict=True))
    print(f"repeat    imports {base:.1f} s  foldwise {own:.1f} s  {own / base:.2f} times as long (at most 4)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=[*WORKLOADS, "repeat"])
    parser.add_argument("--pairs", type=int, default=3)
    parser.add_argument("--small", action="store_true")
    arguments = parser.parse_args()
    use_two_cores()
    same = True
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        for name in arguments.workloads:
            if name == "repeat":
                repeat(Path(scratch), arguments.pairs)
            else:
                same &= compare(name, Path(scratch), arguments.pairs, arguments.small)
    return int(not same)


if __name__ == "__main__":
    sys.exit(main())
