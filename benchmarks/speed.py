"""foldwise against plain scikit-learn, as ratios of whole-process wall times.

    python benchmarks/speed.py [WORKLOAD ...] [--pairs N] [--small]

Each pair runs the peer, then foldwise, on two cores. foldwise starts from a study file with an empty
cache and an existing MLflow store, with tracking, statistics and the report on. The peer only scores.
In `panel` and `tuned` it is given foldwise's splits, and its accuracy on each must equal foldwise's.
`--small` cuts those two down, to try the script; their ratios then mean little.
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

# The arguments of foldwise, those of the peer, and the target.
WORKLOADS = {
    "panel": (["panel.yaml"], [HERE / "peer.py", "panel", "panel.splits"], 2.5),
    "tuned": (["tuned.yaml"], [HERE / "peer.py", "tuned", "tuned.splits"], 2.5),
    "folds": ([HERE / "studies/folds.yaml"], [HERE / "peer.py", "folds"], 4),
    "multirun": ([*SWEEP, "resampling=repeated_kfold"], [HERE / "peer_hydra.py", *SWEEP, *JOBLIB], 5),
    "grid": ([HERE / "studies/grid.yaml"], [HERE / "peer.py", "grid"], 3),
    "loo": ([HERE / "studies/loo.yaml", "friedman.csv", "target=y"], [HERE / "peer.py", "loo"], 6),
    "heavy": ([HERE / "studies/heavy.yaml"], [HERE / "peer.py", "heavy"], 1),
}  # fmt: skip
SAME_SPLITS = ("panel", "tuned")
SMALL = {"resampling": {"name": "kfold", "folds": 2}}


def prepare(folder):
    X, y = make_friedman1(5000, 20, noise=1, random_state=0)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(folder / "friedman.csv", index=False)
    run([*FOLDWISE, "dataset=iris", "model=lda", "resampling=holdout"], folder)  # creates the store


def write_study(name, folder, small):
    """Write the study file, and for the peer its splits: training rows, test rows and inner splits."""
    config = yaml.safe_load((HERE / f"studies/{name}.yaml").read_text()) | (SMALL if small else {})
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    study, splits = build_study(parse_config(config)), {}
    for evaluation in study.evaluations:
        dataset, is_tuned = evaluation.dataset, any(model.is_tuned for model in evaluation.models)
        splits[dataset.name] = []
        for split in evaluation.splits:
            training = evaluation.resampling, dataset, split.train, dataset.y[split.train]
            inner = inner_splits(None, *training, study.settings.seed) if is_tuned else []
            splits[dataset.name].append((split.train, split.test, [(one.train, one.test) for one in inner]))
    (folder / f"{name}.splits").write_bytes(pickle.dumps(splits))


def check_scores(name, folder, out):
    scores = pd.read_csv(out / "scores.csv").query("metric == 'accuracy'").sort_values(["repeat", "fold"])
    ours = {cell: rows["value"].to_numpy() for cell, rows in scores.groupby(["dataset", "model"])}
    theirs = {(dataset, model): row for dataset, model, row in json.loads((folder / "peer.json").read_text())}
    if ours.keys() != theirs.keys():
        raise SystemExit(f"{name}: foldwise scored {sorted(ours)}, and the peer {sorted(theirs)}")
    if differing := [cell for cell in ours if not np.allclose(ours[cell], theirs[cell], rtol=0, atol=1e-12)]:
        raise SystemExit(f"{name}: the accuracies of {differing} differ from the peer's")


def compare(name, folder, pairs, small):
    ours, theirs, target = WORKLOADS[name]
    if name in SAME_SPLITS:
        write_study(name, folder, small)
    times = []
    for _ in range(pairs):
        shutil.rmtree(folder / "outputs/cache", ignore_errors=True)
        peer = run([sys.executable, *theirs], folder).seconds
        out = Path(tempfile.mkdtemp(dir=folder)) / "results"
        where = [f"out={out}"] if name in SAME_SPLITS else []
        times.append((peer, run([*FOLDWISE, *ours, *where, fresh_experiment()], folder).seconds))
        if name in SAME_SPLITS:
            check_scores(name, folder, out)
    ratios = [peer / own for peer, own in times]
    peer, own = map(statistics.median, zip(*times, strict=True))
    print(
        f"{name:9} peer {peer:5.1f} s  foldwise {own:5.1f} s  {statistics.median(ratios):5.2f}x "
        f"({min(ratios):.2f} to {max(ratios):.2f}; target {target}x)"
        + ("  same scores" if name in SAME_SPLITS else "")
    )


def repeat(folder, pairs):
    study = [*FOLDWISE, *WORKLOADS["folds"][0]]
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
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        for name in arguments.workloads:
            if name == "repeat":
                repeat(Path(scratch), arguments.pairs)
            else:
                compare(name, Path(scratch), arguments.pairs, arguments.small)


if __name__ == "__main__":
    main()
