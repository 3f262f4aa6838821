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
from typing import Any, Literal, cast

import cloudpickle
import joblib

from foldwise.data.dataset import Dataset
from foldwise.engine.fit_batch import fit_batch, fit_inner_batch
from foldwise.engine.fitting import describe_error
from foldwise.engine.split_data import SplitData, WorkerDataset
from foldwise.engine.work import Finished, FitContext, Job, Refit, SplitBatch
from foldwise.models.global_state import isolated
from foldwise.models.model import Model
from foldwise.models.sources import Sources
from foldwise.predictions import FitResult

CHUNK_BYTES = 1 << 23

_loaded: dict[bytes, Model] = {}


@dataclass(frozen=True, slots=True)
class Started:
    """The message that names the fits on which the worker is about to work."""

    tickets: tuple[int, ...]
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
                _run(message.context, batch, data, connection)
        else:
            data = None  # free it before the next arrives
            data = WorkerDataset(_receive_dataset(connection, *message))


def _initialize(sources: Sources) -> None:
    gc.freeze()  # imported objects are never scanned, and so stay shared with the fork server
    gc.enable()  # it was off during the imports
    sys.path_importer_cache.clear()  # the fork server's folder listings may be older than the user's files
    sys.meta_path.insert(0, sources)
    joblib.parallel_config("sequential")  # whatever `n_jobs` says, or the fit's CPU time would go uncounted
    with contextlib.suppress(OSError):  # when memory runs out, Linux should end a fit and not the study
        Path("/proc/self/oom_score_adj").write_text("1000")


def _run(context: FitContext, batch: SplitBatch, source: WorkerDataset, connection: Connection) -> None:
    models = _load_models(batch, connection)
    tickets = list(models)

    def announce(positions: Sequence[int], shared: bool) -> None:
        running = tuple(tickets[position] for position in positions)
        connection.send(Started(running, "shared" if shared else "alone"))

    since, work, inner = time.monotonic(), list(models.values()), batch.inner
    context = inner.context if inner else context
    context = context if batch.share else replace(context, share=False)
    if inner:
        data = SplitData(source.training_rows_of(inner.outer, context), batch.split, context)
        results = fit_inner_batch(cast(list[Model], work), inner, data, announce)
    else:
        source.forget_training_rows()
        results = fit_batch(work, SplitData(source, batch.split, context), announce)
    for position, result in results:
        now = time.monotonic()
        connection.send(Finished(tickets[position], result, now - since))
        since = now


def _load_models(batch: SplitBatch, connection: Connection) -> dict[int, Model | Refit]:
    """Return the batch's models by ticket. One that cannot be loaded is reported as failed."""
    models: dict[int, Model | Refit] = {}
    for ticket, pickled in batch.models.items():
        try:
            if (model := _loaded.get(pickled)) is None:  # it imports the user's code, which may crash or hang
                connection.send(Started((ticket,), "loading"))
                with isolated({}):
                    model = pickle.loads(pickled)
                if isinstance(model, Model):  # a refit comes only once
                    _loaded[pickled] = model
            models[ticket] = model
        except (Exception, SystemExit) as error:
            reason = f"the worker could not load the model: {describe_error(error)}"
            connection.send(Finished(ticket, FitResult("failed", reason)))
    return models
