"""What subgroups and weights add to the time of a large study. The target is at most a fifth.

python benchmarks/subgroups.py [rows]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import FOLDWISE, run, use_two_cores

INPUTS, RUNS, MAX_RATIO = 20, 3, 1.2
STUDIES = {
    "the default models and resampling": {},
    "three models, 10 folds": {"models": ["logistic", "naive_bayes", "boosting"], "resampling": "kfold"},
}
# Both use the same inputs.
PLAIN = {"drop": ["visit", "survey_weight"]}
FULL = {"id": "visit", "weight": "survey_weight", "subgroups": ["site", "sex", {"age": [50, 65]}]}


def write_table(path, rows):
    random = np.random.RandomState(0)
    X = random.normal(size=(rows, INPUTS))
    frame = pd.DataFrame(X).add_prefix("x")
    frame.assign(
        visit=[f"v{row:07}" for row in range(rows)],
        site=random.choice(list("ABCDEFGH"), rows),
        sex=random.choice(["female", "male"], rows),
        age=random.randint(20, 90, rows),
        survey_weight=random.lognormal(0, 0.5, rows),
        y=(X[:, 0] + random.normal(size=rows) > 0).astype(int),
    ).to_parquet(path)


def seconds(folder, study, keys):
    study = study | {"datasets": [{"path": "visits.parquet", "target": "y", **keys}], "cache": False}
    (folder / "study.yaml").write_text(json.dumps(study))
    return run([*FOLDWISE, "study.yaml", "tracking.enabled=false"], folder).seconds


def main(rows):
    use_two_cores()
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        write_table(Path(scratch, "visits.parquet"), rows)
        for name, study in STUDIES.items():
            times = [[seconds(Path(scratch), study, keys) for keys in (PLAIN, FULL)] for _ in range(RUNS)]
            plain, full = np.min(times, axis=0)
            ratios.append(full / plain)
            print(f"{rows:,} rows, {name}: {plain:.1f} s to {full:.1f} s, {ratios[-1]:.2f} times")
    return int(max(ratios) > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))
