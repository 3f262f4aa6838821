"""Run the same studies with a release and with today's code, and print what differs.

Today's code may add keys, columns, rows and files. Times and wording are not compared. The exit status
is 1 if anything else differs, but for the corrections listed in this file.
"""

import argparse
import hashlib
import itertools
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import venv
from dataclasses import dataclass
from pathlib import Path

from differences import differences, read_file, read_folder
from filelock import FileLock
from studies import STUDIES

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
LATEST_RELEASE = "6e31de0"  # 1.0.0
RECIPE = ("sample_files.py", "studies.py", "run_side.py")  # the files that shape a side's outputs


@dataclass(frozen=True)
class Correction:
    """What some releases got wrong or lacked. `where` matches the places in `study` that may differ."""

    versions: tuple[str, ...]
    study: str | None  # None for every study
    what: str
    where: str


CORRECTIONS = [
    Correction(
        versions=("1.0.0",),
        study="rare_f1",
        what="tuning pools F1 when an inner fold has no positives, as the summary does",
        where=r"(out|loaded) > corrected/(alpha=0\.3/)?("
        r"(summary|scores)\.csv|(comparison|analysis)\.json|datasets/0/(fits|predictions-0)\.parquet"
        r"|record\.json > few_positives > by_f1|manifest\.json > models > 0 > keys) >"
        r"|mlflow > out/corrected > runs > [^>]+ > (metrics|series|artifacts|tags > foldwise\.key)",
    ),
    Correction(
        versions=("1.0.0",),
        study=None,
        what="the corrected winner by a ranking metric allows for the pooling of folds",
        where=r"(release's folders, )?loaded > \w+/metric=(roc_auc|average_precision)/comparison\.json"
        r" > comparisons > \d+ > datasets > \w+ > winners > \d+ > (corrected|low|high)$",
    ),
    Correction(
        versions=("1.0.0",),
        study="config",
        what="two entries on the same rows are one family",
        where=r"(out|loaded) > python/(alpha=0\.3/)?(analysis\.json > recommendation >"
        r"|comparison\.json > comparisons > 0 > (?!datasets|per_dataset)"
        r"|manifest\.json > datasets > 1 > family$)"
        r"|mlflow > out/python > runs > (study \(summary\) > metrics >|with_groups / \w+ > tags > family$)",
    ),
    Correction(
        versions=("1.0.0",),
        study=None,
        what="a tuned model's run leaves out the default that was never used",
        where=r"mlflow > [^>]+ > runs > [^>]+ / "
        r"(tuned|on_latest|svm_rbf|drawn|knn\(weights=\w+\)|by_\w+|for_recall) > "
        r"(params|artifacts > config\.json) > (n_neighbors|C|gamma|scale)$",
    ),
    Correction(
        versions=("1.0.0",),
        study="tuning",
        what="forests that share their trees have a time",
        where=r"(out|loaded) > tuned/([^/]+/)?("
        r"(summary|scores)\.csv > tuning / forest\([^>]+ / (fit|predict)_seconds >"
        r"|datasets/0/fits\.parquet > (alone|fit_seconds|predict_seconds) > values > (24|27)$"
        r"|analysis\.json > (time > entries > 0 > (shared$|.* > forest\()"
        r"|recommendation > entries > 0 > (untimed$|models > forest\([^>]+ > fit_seconds$)))"
        r"|mlflow > out/tuned > runs > tuning / forest\([^>]+ > metrics > (fit|predict)_seconds$",
    ),
    Correction(
        versions=("1.0.0",),
        study="estimators",
        what="CART's key covers its source, which now shares its pruning with QUEST",
        where=r"out > own/manifest\.json > models > 4 > keys >"
        r"|mlflow > out/own > runs > \w+ / cart_1se > tags > foldwise\.key$",
    ),
    Correction(
        versions=("1.0.0",),
        study=None,
        what="a summary run's key covers all metrics, and there are new ones",
        where=r"mlflow > [^>]+ > runs > [^>]+ \(summary\) > tags > foldwise\.key$",
    ),
]


def git(*arguments):
    done = subprocess.run(["git", "-C", ROOT, *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"git {arguments[0]} failed. The clone must hold the release's commit.\n{done.stderr}")
    return done.stdout.strip()


def version_of(commit):
    """Return the version number that the commit declares."""
    return re.search(r'__version__ = "(.+)"', git("show", f"{commit}:pipeline/foldwise/__init__.py"))[1]


def install_release(commit, folder):
    """Build the release's wheel into a new environment, and return that environment's Python.

    The other packages are this environment's, so both sides compute with the same libraries. Python does
    not read the `.pth` files of a folder that a `.pth` file adds, so an editable foldwise stays out.
    """
    python = folder / "bin/python"
    link = Path(sysconfig.get_path("purelib", "venv", {"base": folder}), "libraries.pth")
    if not link.exists():
        venv.create(folder, clear=True, symlinks=True)
        source = folder / "foldwise.tar.gz"
        git("archive", "--prefix=foldwise/", f"--output={source}", commit)
        pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check", "--quiet"]
        subprocess.run([*pip, "install", "--no-deps", "-c", ROOT / "constraints.txt", source], check=True)
    link.write_text(sysconfig.get_path("purelib") + "\n")
    return python


def run_side(python, folder, names, *options):
    """Run the studies in one process, with its output in a log."""
    folder.mkdir(parents=True, exist_ok=True)
    environment = {
        key: value for key, value in os.environ.items() if not key.startswith(("MLFLOW", "PYTHON"))
    }
    environment |= {"MLFLOW_DISABLE_TELEMETRY": "true", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    log = folder / "log.txt"
    with log.open("w") as output:
        arguments = [python, HERE / "run_side.py", folder, *names, *options]
        done = subprocess.run(arguments, cwd=folder, env=environment, stdout=output, stderr=output)
    if done.returncode:
        sys.exit(f"{log.read_text()[-3000:]}\nThe studies in {folder} stopped; the end of the log is above.")


def run_release(commit, version, names, keep):
    """Return the folder of the release's outputs, after running the studies that `keep` lacks."""
    files = [ROOT / "constraints.txt", *(HERE / name for name in RECIPE)]
    recipe = hashlib.sha256(b"".join([sys.version.encode(), *map(Path.read_bytes, files)])).hexdigest()
    folder = keep / f"{commit[:7]}-{recipe[:8]}"
    keep.mkdir(parents=True, exist_ok=True)
    with FileLock(keep / "lock"):
        if lacking := [name for name in names if not (folder / name / "mlflow.json").exists()]:
            print(f"Running with release {version} ({commit[:7]}): {', '.join(lacking)}", flush=True)
            home = keep / f"{commit[:7]}-environment"
            run_side(install_release(commit, home), folder, lacking, "--home", home, "--version", version)
    for name in names:
        if (error := folder / name / "error.txt").exists():
            sys.exit(f"{error.read_text()}\nThe release cannot run the study {name}.")
    return folder.resolve()


def read_study(folder, loaded):
    """Return a study's outputs. `loaded` names the folder with what `foldwise.load` gave."""
    return {
        "out": read_folder(folder / "out"),
        "loaded": read_folder(folder / "loaded"),
        "release's folders, loaded": read_folder(folder / loaded),
        "mlflow": read_file(folder / "mlflow.json"),
    }


def without_folder(value, folder):
    """Return `value` with the path of the study's folder cut out of all its text."""
    if isinstance(value, dict):
        return type(value)((key, without_folder(item, folder)) for key, item in value.items())
    if isinstance(value, list):
        return [without_folder(item, folder) for item in value]
    return value.replace(folder, ".") if isinstance(value, str) else value


def compare_study(name, release, today, version, limit):
    """Print one study's differences, at most `limit` for each file, and return whether it has none."""
    if (error := today / name / "error.txt").exists():
        print(f"{name}: STOPPED\n{error.read_text()}")
        log = (today / "log.txt").read_text().partition(f"==== {name}\n")[2].partition("\n==== ")[0]
        print(log[-1000:])
        return False
    before = without_folder(read_study(release / name, "loaded"), str(release / name))
    after = without_folder(read_study(today / name, "loaded_release"), str(today / name))
    found, remarks = list(differences(before, after)), []
    for correction in CORRECTIONS:
        if correction.study in (name, None) and version in correction.versions:
            rest = [difference for difference in found if not re.match(correction.where, difference.where)]
            if len(rest) < len(found):
                remarks.append(f"{len(found) - len(rest)} values differ on purpose: {correction.what}")
            found = rest
    print("; ".join([f"{name}: {f'{len(found)} DIFFERENCES' if found else 'equal'}", *remarks]), flush=True)
    for _, group in itertools.groupby(found, lambda difference: difference.path[:2]):
        of_file = list(group)
        for difference in of_file[:limit]:
            print(f"  {difference}")
        if len(of_file) > limit:
            print(f"    and {len(of_file) - limit} more there")
    return not found


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="STUDY", help=f"by default all: {', '.join(STUDIES)}")
    parser.add_argument("--release", default=LATEST_RELEASE, metavar="COMMIT")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the release's outputs, and reuse them")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep today's outputs")
    parser.add_argument("--show", type=int, default=3, metavar="N", help="differences to print for each file")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in STUDIES]:
        parser.error(f"{unknown[0]} is not a study. Choose from: {', '.join(STUDIES)}.")
    return arguments


def main():
    arguments = parse_arguments()
    names = list(dict.fromkeys(arguments.names or STUDIES))
    commit = git("rev-parse", "--verify", f"{arguments.release}^{{commit}}")
    version = version_of(commit)
    with tempfile.TemporaryDirectory(prefix="compare-release-") as scratch:
        release = run_release(commit, version, names, (arguments.keep or Path(scratch, "release")).resolve())
        today = (arguments.out or Path(scratch, "today")).resolve()
        print(f"Running with today's code: {', '.join(names)}", flush=True)
        options = ["--home", ROOT / "pipeline", "--version", version, "--release", release]
        run_side(sys.executable, today, names, *options)
        equal = [compare_study(name, release, today, version, arguments.show) for name in names]
    print(f"{sum(equal)} of {len(names)} studies are equal to release {version}.")
    return 0 if all(equal) else 1


if __name__ == "__main__":
    sys.exit(main())
