"""Writing planned runs with MLflow's client. Only what the store lacks is written, so it is safe to repeat.

A run is RUNNING until all of it is stored. One that was cut short is marked KILLED by the next delivery
of any study, and completed by the next delivery of its own.
"""

from __future__ import annotations

import getpass
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path

from mlflow.entities import Dataset, DatasetInput, InputTag, LoggedModelOutput, Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException

from foldwise.tracking import search
from foldwise.tracking.runs import DatasetAndModel, InputPlan, Receipt, RunPlan, StudyPlan
from foldwise.tracking.saved_model import save_model
from foldwise.tracking.store import Store

ABANDONED_AFTER = 3600  # seconds, for an open run of another machine, whose lock cannot be seen from here
QUICK_FAILURE = 5.0  # seconds; after a slower one, another call to the store would keep us waiting too


class RunWriter:
    """Writes studies to one experiment.

    Each run or model is written inside `step()`, where the process does not exit.
    """

    def __init__(self, store: Store, step: Callable[[], AbstractContextManager[None]] = nullcontext) -> None:
        self._store = store
        self._step = step
        self._created: set[str] = set()  # the keys of the runs written since the last `finish`
        self._logged: tuple[str, str] | None = None  # the experiment and study whose models' runs are done

    def log_runs(self, study: StudyPlan) -> None:
        """Write the runs of the study's models."""
        with self._store.writing() as experiment_id:
            self._log_runs(experiment_id, study)

    def finish(self, study: StudyPlan, summary: RunPlan, models: Mapping[DatasetAndModel, Path]) -> Receipt:
        """Write the models' runs if that is still to do, then the summary run and the pickled `models`."""
        client = self._store.client
        with self._store.writing() as experiment_id:
            self._log_runs(experiment_id, study)
            stored = search.find_run(client, experiment_id, summary.key)
            if not search.is_complete(stored):
                self._write_run(experiment_id, study.key, summary, stored)
            now = datetime.now(UTC).isoformat(timespec="microseconds")
            client.set_experiment_tag(experiment_id, search.LATEST_TAG, f"{now} {study.key}")
            model_uris, model_errors = self._log_models(experiment_id, study, models)
        keys = {summary.key, *(plan.key for plan in study.runs.values())}
        created = len(self._created & keys)
        self._created, self._logged = set(), None
        return Receipt(
            experiment_id=experiment_id,
            study_key=study.key,
            created=created,
            reused=len(keys) - created,
            model_uris=model_uris,
            model_errors=model_errors,
        )

    def _log_runs(self, experiment_id: str, study: StudyPlan) -> None:
        if self._logged == (experiment_id, study.key):
            return
        client = self._store.client
        self._close_abandoned_runs(experiment_id)
        # The summary run is written last, so if it is complete, the others were too.
        delivered = search.is_complete(search.find_run(client, experiment_id, study.key))
        if not delivered or search.has_deleted_runs(client, experiment_id, study.key):
            found = search.find_runs(client, experiment_id, [plan.key for plan in study.runs.values()])
            for plan in study.runs.values():
                stored = found.get(plan.key)
                if stored is not None and search.is_complete(stored):
                    self._share_run(study.key, plan, stored)
                else:
                    self._write_run(experiment_id, study.key, plan, stored)
        self._logged = (experiment_id, study.key)

    def _close_abandoned_runs(self, experiment_id: str) -> None:
        for run in search.find_open_runs(self._store.client, experiment_id):
            writer_id, _, began = run.data.tags[search.WRITER_TAG].partition(" ")
            stale = began.isdigit() and time.time() - int(began) > ABANDONED_AFTER
            if writer_id == self._store.writer_id or stale:
                self._store.client.set_terminated(run.info.run_id, "KILLED")

    def _write_run(self, experiment_id: str, study_key: str, plan: RunPlan, run: Run | None) -> None:
        """Create the run, or complete the half-written `run`."""
        client = self._store.client
        tags = plan.tags | {search.KEY_TAG: plan.key, search.study_tag(study_key): "yes"}
        with self._step(), _folder_of(plan.files) as folder:
            if run is None:
                tags[search.WRITER_TAG] = f"{self._store.writer_id} {time.time():.0f}"
                tags["mlflow.user"] = _user_name()
                run = client.create_run(experiment_id, plan.start_time, tags, plan.name)
            run_id = run.info.run_id
            with _on_quick_failure(lambda: client.set_terminated(run_id, "KILLED")):
                with self._store.uploading():  # first, as it loads the run, which is still small
                    client.log_artifacts(run_id, folder)
                self._log_values(run, plan, tags)
                if plan.dataset:
                    client.log_inputs(run_id, [_dataset_input(plan.dataset)])
                client.set_terminated(run_id, plan.status, run.info.start_time + plan.duration)
        self._created.add(plan.key)

    def _share_run(self, study_key: str, plan: RunPlan, run: Run) -> None:
        """Make an earlier study's run a part of this study too."""
        tag = search.study_tag(study_key)
        if tag not in run.data.tags:
            with self._step():
                self._log_values(run, plan, {tag: "yes"})

    def _log_values(self, run: Run, plan: RunPlan, tags: Mapping[str, str]) -> None:
        """Log the metrics, parameters and `tags` that the run lacks, in one batch."""
        metrics = _missing_metrics(run, plan)
        if self._store.uri.is_database:  # it reads by step, and rewrites the latest value for each later step
            metrics.sort(key=lambda one: (one.step > 0, -one.step))  # the UI plots the first by default
        self._store.client.log_batch(
            run.info.run_id,
            metrics,
            [Param(key, value) for key, value in plan.params.items() if key not in run.data.params],
            [RunTag(key, value) for key, value in tags.items() if key not in run.data.tags],
            synchronous=True,
        )

    def _log_models(
        self, experiment_id: str, study: StudyPlan, models: Mapping[DatasetAndModel, Path]
    ) -> tuple[list[tuple[str, str, str]], list[tuple[str, str, str]]]:
        """Give each run its model, unless it has one. Return those with a URI, and those with a cause."""
        runs = search.find_runs(self._store.client, experiment_id, [study.runs[pair].key for pair in models])
        uris, errors = [], []
        for (dataset, model), pickle in models.items():
            plan = study.runs[dataset, model]
            run = runs[plan.key]
            try:
                uris.append((dataset, model, self._find_model(run) or self._log_model(run, plan, pickle)))
            except Exception as error:
                errors.append((dataset, model, self._store.cause_of(error)))
                self._store.check()  # the next model may be smaller, but a dead store ends the delivery
        return uris, errors

    def _find_model(self, run: Run) -> str | None:
        if search.MODEL_TAG not in run.data.tags:
            return None
        model_id = run.data.tags[search.MODEL_TAG].rpartition("/")[2]
        try:
            return self._store.client.get_logged_model(model_id).model_uri
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return None  # it was deleted in the UI

    def _log_model(self, run: Run, plan: RunPlan, pickle: Path) -> str:
        client, run_id = self._store.client, run.info.run_id
        name = re.sub(r"[^\w=,()-]+", "_", f"{plan.tags['dataset']}-{plan.tags['model']}")[:200]
        with self._step(), tempfile.TemporaryDirectory() as folder:
            model = client.create_logged_model(run.info.experiment_id, name, run_id, params=plan.params)
            with (
                _on_quick_failure(lambda: client.delete_logged_model(model.model_id)),
                self._store.uploading(),
            ):
                save_model(Path(folder), pickle, model)
                client.log_model_artifacts(model.model_id, folder)
            client.finalize_logged_model(model.model_id, "READY")
            client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
            client.set_tag(run_id, search.MODEL_TAG, model.model_uri, synchronous=True)
        return model.model_uri


@contextmanager
def _on_quick_failure(clean_up: Callable[[], object]) -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    except Exception:
        if time.monotonic() - started < QUICK_FAILURE:
            with suppress(Exception):
                clean_up()
        raise


def _missing_metrics(run: Run, plan: RunPlan) -> list[Metric]:
    """Return the planned values and series that the run lacks, or has with another value.

    A later study can score the same predictions differently: pooled, at another alpha, or by a new metric.
    Of two values at one step, MLflow shows the one with the later time.
    """
    stored, started, now = run.data.metrics, run.info.start_time, int(time.time() * 1000)
    metrics = [
        Metric(key, value, now if key in stored else started, 0)
        for key, value in plan.metrics.items()
        if repr(stored.get(key)) != repr(value)  # as text, so that NaN equals NaN
    ]
    for key, points in plan.series.items():
        # A half-written run may have a part of a series. MLflow ignores the points that it has already.
        if key not in stored or not search.is_complete(run):
            metrics += [Metric(key, value, started, step) for step, value in points]
    return metrics


def _dataset_input(plan: InputPlan) -> DatasetInput:
    dataset = Dataset(plan.name, plan.digest, "code", plan.source, plan.schema, plan.profile)
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "eval")])


@contextmanager
def _folder_of(files: Mapping[str, bytes]) -> Iterator[str]:
    """Yield a temporary folder that holds `files`, since the client uploads from disk."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        yield folder


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
