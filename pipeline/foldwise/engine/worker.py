"""The loop of a worker process, and the messages that it exchanges with its supervisor.

The supervisor sends the user's `Sources` once, then data sets and `Job`s. The worker sends `Started` before
each piece of work, and `Finished` after each fit.
"""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal

import cloudpickle
import joblib

from foldwise.data.dataset import Dataset
from foldwise.engine.fitting import Fit, describe_error
from foldwise.engine.outcomes import run_batch, to_outcome
from foldwise.engine.rows import Data, Rows
from foldwise.engine.work import Batch, Finished, Job
from foldwise.models.model import Model
from foldwise.models.saved import SavedModel
from foldwise.models.sources import Sources
from foldwise.models.user_code import user_code_by_value
from foldwise.results.records import Outcome

CHUNK_BYTES = 1 << 23

_loaded: dict[bytes, Model] = {}


@dataclass(frozen=True, slots=True)
class Started:
    """The message that names the fits on which the worker is about to work."""

    split_number: int
    models: tuple[int, ...]
    work: Literal["loading", "shared", "alone"]


def send_dataset(connection: Any, dataset: Dataset) -> None:
    """Send a data set to a worker, in chunks straight from its arrays so that neither side copies it."""
    buffers: list[pickle.PickleBuffer] = []
    frame = cloudpickle.dumps(replace(dataset, given_splits=()), protocol=5, buffer_callback=buffers.append)
    views = [buffer.raw() for buffer in buffers]
    connection.send((frame, [view.nbytes for view in views]))
    for view in views:
        for start in range(0, view.nbytes, CHUNK_BYTES):
            connection.send_bytes(view[start : start + CHUNK_BYTES])


def _receive_dataset(connection: Connection, frame: bytes, sizes: list[int]) -> Dataset:
    buffers = [bytearray(size) for size in sizes]
    for buffer in buffers:
        for start in range(0, len(buffer), CHUNK_BYTES):
            connection.recv_bytes_into(buffer, start)
    dataset: Dataset = pickle.loads(frame, buffers=buffers)
    return dataset


def serve(connection: Connection) -> None:
    """Run jobs until the connection closes. A job is on the data set that was sent last."""
    _initialize(connection.recv())
    if hasattr(os, "register_at_fork"):  # a fit's own child would keep the connection open, and hide a crash
        os.register_at_fork(after_in_child=connection.close)
    data = None
    while True:
        message = connection.recv()
        if isinstance(message, Job):
            assert data is not None
            for batch in message.batches:
                _run(message, batch, data, connection)
        else:
            data = None  # free it before the next arrives
            data = Data(_receive_dataset(connection, *message))


def _initialize(sources: Sources) -> None:
    gc.freeze()  # imported objects are never scanned, and so stay shared with the fork server
    gc.enable()  # it was off during the imports
    sys.path_importer_cache.clear()  # the fork server's folder listings may be older than the user's files
    sys.meta_path.insert(0, sources)
    joblib.parallel_config("sequential")  # whatever `n_jobs` says, or the fit's CPU time would go uncounted
    with contextlib.suppress(OSError):  # when memory runs out, Linux should end a fit and not the study
        Path("/proc/self/oom_score_adj").write_text("1000")


def _run(job: Job, batch: Batch, data: Data, connection: Connection) -> None:
    numbers: list[int] = []
    models = []
    for number in batch.models:
        pickled = job.models[number]
        try:
            if pickled not in _loaded:  # loading imports the user's code, which may crash or hang
                connection.send(Started(batch.split_number, (number,), "loading"))
                _loaded[pickled] = pickle.loads(pickled)
            models.append(_loaded[pickled])
            numbers.append(number)
        except (Exception, SystemExit) as error:
            reason = f"the worker could not load the model: {describe_error(error)}"
            connection.send(Finished(job.case, batch.split_number, number, Outcome("failed", reason)))

    def announce(positions: Sequence[int], shared: bool) -> None:
        running = tuple(numbers[position] for position in positions)
        connection.send(Started(batch.split_number, running, "shared" if shared else "alone"))

    rows = Rows(data, batch.split, job.setup if batch.share else replace(job.setup, share=False))
    since = time.monotonic()
    for position, fit in run_batch(models, rows, announce):
        saved = None
        if job.save_with is not None and fit.prediction is not None:
            fit, saved = _saved(models[position], fit, rows, job.save_with)
        outcome, now = to_outcome(fit, rows), time.monotonic()
        connection.send(
            Finished(job.case, batch.split_number, numbers[position], outcome, now - since, saved)
        )
        since = now


def _saved(model: Model, fit: Fit, rows: Rows, sources: Sources) -> tuple[Fit, bytes | None]:
    dataset, context = rows.dataset, rows.setup.context
    saved = SavedModel(
        estimator=fit.estimator,
        preparer=fit.preparer,
        columns=dataset.columns,
        labels=context.labels,
        sources=sources,
        positive=context.positive,
        threshold=fit.chosen.get("threshold") if model.decision else None,
        costs=context.costs if model.decision and model.decision.rule == "min_cost" else None,
        raw_columns=() if dataset.frame is None else tuple(dataset.frame.columns),
    )
    try:
        with user_code_by_value():  # so that it loads where the user's file is not
            return fit, cloudpickle.dumps(saved)
    except Exception as error:
        return Fit(reason=f"the fitted model cannot be pickled: {describe_error(error)}"), None
