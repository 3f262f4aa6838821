"""Reading one results folder, which may be somebody else's: data only, checked, and from inside it."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import special

from foldwise.data.source_rows import SourceRows
from foldwise.errors import InputError
from foldwise.metrics.catalog import METRICS
from foldwise.metrics.metric import Metric
from foldwise.outfolder import LOCK, holds_only_a_claim
from foldwise.predictions import FIT_MEASURES
from foldwise.resampling.schemes import SCHEMES
from foldwise.results import parquet, tables
from foldwise.results.importance import InputImportance, read_importance
from foldwise.results.records import FORMAT, DatasetRecord, ModelRecord, Settings, read_record
from foldwise.results.staging import STAGE
from foldwise.scoring.cell import CellResult, SplitScores
from foldwise.scoring.design import Design
from foldwise.scoring.methods import NO_SPREAD
from foldwise.variants import VARIANTS

_REMEDY = "Copy the folder again, or run the study's command again: cached fits are not redone."


class Folder:
    """An open results folder. Every file is checked against the manifest now, and whenever it is read."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()  # files are read on demand, perhaps from another working folder
        self.manifest = self._read_manifest()
        self._fits: dict[str, pa.Table] = {}
        self._seed_fits: dict[str, pa.Table] = {}
        self._importance: dict[str, list[InputImportance]] = {}
        with self._decoding("manifest.json"):
            self._read_records()
            self._digests: dict[str, str] = dict(self.manifest["files"])
            for name in self._files():
                with self._open(name):
                    pass

    def renamed(self, datasets: Mapping[str, str]) -> Folder:
        """Return the folder with only these data sets, under their new names. Its tables keep the old."""
        folder, kept = copy(self), {old: new for old, new in datasets.items() if old in self.datasets}
        folder.datasets = {new: replace(self.datasets[old], name=new) for old, new in kept.items()}
        folder.cells = {new: self.cells[old] for old, new in kept.items()}
        folder.seeds = {
            (kept[old], model): seeds for (old, model), seeds in self.seeds.items() if old in kept
        }
        folder._dataset_position = {new: self._dataset_position[old] for old, new in kept.items()}
        folder._fits, folder._seed_fits, folder._importance = {}, {}, {}
        return folder

    def table(self, name: str) -> pd.DataFrame:
        """Return one of the CSV tables; an empty one if the study wrote none."""
        with self._decoding(name):
            if name not in self._digests:
                return tables.to_frame(name, [])
            return tables.parse_csv(name, self._read(name))

    def design(self, record: DatasetRecord) -> Design:
        """Return the design of `record`, which is one of this folder's, perhaps with other costs."""
        rows, splits = (self._dataset_file(record.name, kind) for kind in ("rows", "splits"))
        with self._decoding(rows):
            row_data = parquet.read_rows(self._parquet(rows))
        with self._decoding(splits):
            return record.design(row_data, parquet.read_splits(self._parquet(splits), len(row_data)))

    def source_rows(self, dataset: str) -> SourceRows | None:
        """Return what ties a data set's rows to the user's table, if that was stored."""
        if (name := self._dataset_file(dataset, "source_rows")) not in self._digests:
            return None
        with self._decoding(name):
            return parquet.read_source_rows(self._parquet(name), self.datasets[dataset].subgroups)

    def cell(self, dataset: str, model: str, design: Design) -> CellResult:
        """Return one model's predictions, times and sizes on a data set."""
        status, reason = self.cells[dataset][model]
        if status != "ok":
            return CellResult(status, reason)
        seeds = self.seeds[dataset, model]
        first, *others = (self._one_seed(dataset, model, design, number) for number in range(len(seeds)))
        return replace(first, other_seeds=tuple(others), seeds=seeds) if others else first

    def _one_seed(self, dataset: str, model: str, design: Design, seed: int) -> CellResult:
        with self._decoding(self._dataset_file(dataset, "fits")):
            fits = self.fits(dataset, model, seed)
            outer = np.array([split.role == "outer" for split in design.splits])
            measures = {name: fits[name].to_numpy()[outer] for name in FIT_MEASURES}
            cell = CellResult(measures=measures, shared=int((~fits["alone"].to_numpy()[outer]).sum()))
        if not design.keeps_predictions:
            return cell
        with self._decoding(name := self._predictions_file(dataset, model, seed)), self._open(name) as file:
            return parquet.read_predictions(file, design, cell)

    def fits(self, dataset: str, model: str, seed: int = 0) -> pa.Table:
        """Return a cell's rows of fits.parquet, or those of the `seed` at that position among its seeds."""
        if dataset not in self._fits:
            with self._decoding(name := self._dataset_file(dataset, "fits")):
                self._fits[dataset] = self._parquet(name).select(parquet.FITS.names).cast(parquet.FITS)
        table, models = self._fits[dataset], list(self.cells[dataset])
        splits = table.num_rows // len(models)
        if not seed:
            return table.slice(splits * models.index(model), splits)
        if dataset not in self._seed_fits:
            with self._decoding(name := self._dataset_file(dataset, "seed_fits")):
                self._seed_fits[dataset] = self._parquet(name).select(parquet.FITS.names).cast(parquet.FITS)
        earlier = sum(len(self.seeds[dataset, other]) - 1 for other in models[: models.index(model)])
        return self._seed_fits[dataset].slice(splits * (earlier + seed - 1), splits)

    def importance(self, dataset: str, model: str) -> list[InputImportance]:
        """Return the importance of each input to a model, if it was measured."""
        if (
            dataset not in self._importance
            and (name := self._dataset_file(dataset, "importance")) in self._digests
        ):
            with self._decoding(name):
                self._importance[dataset] = read_importance(self._parquet(name))
        return [row for row in self._importance.get(dataset, ()) if row.model == model]

    def extra_scores(self, dataset: str) -> dict[str, dict[str, SplitScores]]:
        """Return the stored scores of the extra metrics, by model and metric."""
        if (name := self._dataset_file(dataset, "extra_scores")) not in self._digests:
            return {}
        with self._decoding(name):
            return parquet.read_extra_scores(self._parquet(name), self.extra_metrics)

    def extra_standard_errors(self, dataset: str, metric: str, df: int) -> dict[str, float]:
        """Return, by model, the standard error that gives an extra metric's stored interval on `df`.

        That interval may rest on fewer degrees of freedom, and a test on `df` must not forget it.
        """
        quantile = special.stdtrit(df, 1 - self.settings.alpha / 2)
        return {model: margin / quantile for model, margin in self._extra_margins(dataset, metric).items()}

    def _extra_margins(self, dataset: str, metric: str) -> dict[str, float]:
        """Return the margins of error by model. A folder of 1.0.0 has only the intervals to show them."""
        if (name := self._dataset_file(dataset, "extra_scores")) not in self._digests:
            return {}
        with self._decoding(name):
            table = self._parquet(name)
            if "margin" in table.column_names:
                return {row["model"]: row["margin"] for row in table.to_pylist() if row["metric"] == metric}
        summary, margins = tables.index_summary(self.table(tables.SUMMARY)), {}
        stored_name = self.manifest["datasets"][self._dataset_position[dataset]]["name"]
        for model in self.cells[dataset]:
            score = summary.score(stored_name, model, metric)
            half = max(score.high - score.value, score.value - score.low)  # the range may have cut one side
            margins[model] = 0.0 if NO_SPREAD in score.reason else half
        return margins

    def _read_manifest(self) -> dict[str, Any]:
        if not self.path.is_dir():
            raise InputError(
                f"{self.path} is not a folder. Give a study's results folder, such as outputs/NAME."
            )
        with self._decoding("manifest.json"):
            if "manifest.json" not in os.listdir(self.path) and not is_unfinished(self.path):
                inside = (found.parent for found in self.path.glob("*/manifest.json"))
                example = max(inside, default="outputs/NAME")  # names start with the date
                is_report = (self.path / "comparison.json").exists()
                raise InputError(
                    f"{self.path} is not a finished results folder: it has no manifest.json. "
                    f"{'It holds only a report, without the predictions. ' if is_report else ''}"
                    f"Give a study's own folder, such as {example}."
                )
            manifest = json.loads(self._locate("manifest.json").read_bytes())
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"{self.path} holds results of format {manifest['format']}, which is newer than this "
                    f"foldwise reads (format {FORMAT}). Upgrade foldwise."
                )
            if manifest["format"] != FORMAT:
                raise ValueError(f"there is no format {manifest['format']}")
        return manifest

    def _read_records(self) -> None:
        manifest = self.manifest
        self.settings = read_record(Settings, manifest["settings"])
        self.datasets = {entry["name"]: _read_dataset_record(entry) for entry in manifest["datasets"]}
        self.models = {entry["name"]: read_record(ModelRecord, entry) for entry in manifest["models"]}
        extra = (Metric.from_record(entry) for entry in manifest["extra_metrics"])
        self.extra_metrics = {metric.name: metric for metric in extra}
        self.cells = {
            entry["name"]: {
                cell["model"]: (str(cell["status"]), str(cell["reason"])) for cell in entry["cells"]
            }
            for entry in manifest["datasets"]
        }
        self.seeds = {
            (entry["name"], cell["model"]): tuple(map(int, cell.get("seeds") or [self.settings.seed]))
            for entry in manifest["datasets"]
            for cell in entry["cells"]
        }
        self._dataset_position = {name: position for position, name in enumerate(self.datasets)}
        self._model_position = {name: position for position, name in enumerate(self.models)}
        for name in self.settings.metrics.values():
            if name not in METRICS | self.extra_metrics:
                raise ValueError(f"it ranks by the unknown metric {name!r}")

    def _files(self) -> Iterator[str]:
        """Yield the files to check. Names come from the format alone: no path in the manifest is followed."""
        yield from (name for name in tables.SCHEMAS if name not in tables.OPTIONAL or name in self._digests)
        for dataset, record in self.datasets.items():
            yield from (self._dataset_file(dataset, kind) for kind in ("rows", "splits", "fits"))
            optional = (
                self._dataset_file(dataset, kind) for kind in ("extra_scores", "source_rows", "importance")
            )
            yield from (name for name in optional if name in self._digests)
            for model, (status, _) in self.cells[dataset].items():
                if status == "ok" and record.keeps_predictions:
                    for seed in range(len(self.seeds[dataset, model])):
                        yield self._predictions_file(dataset, model, seed)
            if any(len(self.seeds[dataset, model]) > 1 for model in self.cells[dataset]):
                yield self._dataset_file(dataset, "seed_fits")

    def _dataset_file(self, dataset: str, kind: str) -> str:
        return parquet.dataset_file(self._dataset_position[dataset], kind)

    def _predictions_file(self, dataset: str, model: str, seed: int) -> str:
        return parquet.predictions_file(self._dataset_position[dataset], self._model_position[model], seed)

    def _parquet(self, name: str) -> pa.Table:
        return parquet.from_bytes(self._read(name))

    def _read(self, name: str) -> bytes:
        content = self._locate(name).read_bytes()
        self._check(name, hashlib.sha256(content).hexdigest())
        return content

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        """Check a file and give it open, without holding all of it in memory."""
        with self._locate(name).open("rb") as file:
            self._check(name, hashlib.file_digest(file, "sha256").hexdigest())
            file.seek(0)
            yield file

    def _locate(self, name: str) -> Path:
        path = Path(os.path.realpath(self.path / name))
        if not path.is_relative_to(os.path.realpath(self.path)):
            raise InputError(
                f"{self.path}: {name} is a link that leads out of the folder, and is not followed. "
                "Put the file itself in its place."
            )
        if not path.is_file():
            wait = " If a study is still writing there, wait for it." if (self.path / LOCK).exists() else ""
            raise InputError(f"The results in {self.path} are incomplete: {name} is missing.{wait} {_REMEDY}")
        return path

    def _check(self, name: str, digest: str) -> None:
        if digest != self._digests.get(name):
            raise InputError(
                f"The results in {self.path} are damaged: {name} was cut short, edited or replaced, and "
                f"differs from what manifest.json records. {_REMEDY}"
            )

    @contextmanager
    def _decoding(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except PermissionError as error:
            raise InputError(
                f"Cannot read {error.filename}: {error.strerror}. Check its permissions."
            ) from None
        except (
            ValueError,
            TypeError,
            LookupError,
            AttributeError,
            RecursionError,
            OSError,
            pa.ArrowException,
        ) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(
                f"The results in {self.path} are damaged: {name} cannot be read ({cause}). {_REMEDY}"
            ) from None


def _read_dataset_record(entry: dict[str, Any]) -> DatasetRecord:
    record = read_record(DatasetRecord, entry)
    classes = len(record.classes)
    if record.positive not in (None, *record.classes):
        raise ValueError(f"the positive class of {record.name!r} is not one of its classes")
    if record.costs is not None and np.shape(record.costs) != (classes, classes):
        raise ValueError(f"the costs of {record.name!r} do not match its classes")
    if "name" not in record.resampling:
        raise ValueError(f"the resampling of {record.name!r} has no name")
    if record.resampling["name"] not in SCHEMES and not record.resampling_traits:
        raise ValueError(f"the resampling of {record.name!r} is not known")
    try:
        record.traits  # noqa: B018
    except ValueError:
        raise ValueError(f"the resampling of {record.name!r} has impossible settings") from None
    if record.variant not in ("", *VARIANTS):
        raise ValueError(f"the variant of {record.name!r} is not known")
    return record


def is_unfinished(path: Path) -> bool:
    """Return whether a folder without a manifest shows that a study had begun to write there."""
    if holds_only_a_claim(path):
        return True
    return (path / STAGE).exists() or ((path / "datasets").is_dir() and (path / tables.SCORES).exists())
