"""Memory with a column of many levels and with many classes, and the cost of refusing a huge grid.

python benchmarks/wide.py [levels] [classes] [grid]
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import ENVIRONMENT, FOLDWISE, run, use_two_cores

GB = 1e9


def peak(folder, frame, *settings):
    frame.to_csv(folder / "data.csv", index=False)
    words = ["data.csv", "target=y", "cache=false", "tracking.enabled=false", *settings]
    measured = run([*FOLDWISE, *words], folder, watch_memory=True)
    return (
        f"{measured.all_bytes / GB:.2f} GB in all processes, {measured.own_bytes / GB:.2f} GB in the parent"
    )


def levels(folder):
    random = np.random.RandomState(0)
    shop, x = random.randint(5000, size=200_000), random.normal(size=200_000).round(3)
    y = x + random.normal(size=5000)[shop] > random.logistic(size=len(x))
    frame = pd.DataFrame({"shop": [f"s{number}" for number in shop], "x": x, "y": y})
    print(f"200,000 rows, 5,000 levels: {peak(folder, frame, 'models=[dummy,logistic]')} (at most 1.5)")


def classes(folder):
    random = np.random.RandomState(0)
    y = np.arange(4500) % 300
    frame = pd.DataFrame(random.normal(size=(300, 12))[y] + random.normal(size=(len(y), 12)) / 9).round(2)
    frame = frame.add_prefix("x").assign(y=[f"c{label}" for label in y])
    print(f"4,500 rows, 300 classes: {peak(folder, frame, 'models=[dummy,lda,naive_bayes]')}")


def grid(folder):
    values = list(range(1, 31))
    study = {
        "datasets": ["iris"],
        "models": {"svm_rbf": {"grid": {"C": values, "gamma": values, "coef0": values}}},
        "resampling": {"name": "repeated_kfold", "folds": 10, "repeats": 10},
    }
    (folder / "grid.yaml").write_text(json.dumps(study))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [*FOLDWISE, "plan", "grid.yaml"],
        cwd=folder,
        env=ENVIRONMENT | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (int(GB), int(GB))),
    )
    if "limits.fits" not in done.stderr:
        raise SystemExit(f"The grid was not refused:\n{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"27,000 points: refused in {seconds:.1f} s of CPU (at most 5), under a cap of 1 GB")


PARTS = {"levels": levels, "classes": classes, "grid": grid}

if __name__ == "__main__":
    use_two_cores()
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](Path(scratch))
