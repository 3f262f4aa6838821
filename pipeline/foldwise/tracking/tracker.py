"""Delivering results to MLflow, as the study's own process sees it.

The logger process starts before anything heavy is imported, so that it can import MLflow meanwhile. That is
why this module imports `planning`, and pandas with it, only on first use.
"""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, cast

from foldwise.errors import InputError
from foldwise.tracking.logger_process import EarlyLogger, Finish, LoggerProcess, LogRuns
from foldwise.tracking.runs import DatasetAndModel, Receipt, StudyPlan
from foldwise.tracking.search import filtered_page
from foldwise.tracking.uri import resolve_experiment, resolve_uri

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults


@dataclass(frozen=True)
class Delivery:
    """The outcome of logging one study. The counts include the summary run."""

    ok: bool
    message: str  # for people: what was logged, or what went wrong and how to deliver later
    runs_created: int = 0
    runs_reused: int = 0
    model_uris: dict[DatasetAndModel, str] = field(default_factory=dict)
    view: str = ""  # a link to the runs on a server, or the command that opens the UI


class Tracker:
    """Delivers results to one MLflow experiment. A failure to deliver is reported, never raised."""

    def __init__(
        self, uri: str | None = None, experiment: str | None = None, early: EarlyLogger | None = None
    ) -> None:
        self.uri = resolve_uri(uri)
        self.experiment = resolve_experiment(experiment)
        if not self.experiment.strip():
            raise InputError("tracking.experiment: the name is blank. Give a name, or leave the key out.")
        self._plans: dict[StoredResults, StudyPlan] = {}  # from `log_runs` until `finish`
        self._start(early)

    def __enter__(self) -> Tracker:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def problem(self) -> str | None:
        """Return why the store cannot take runs at present, if that is known. It never blocks."""
        return self._logger.problem

    def log_runs(self, results: StoredResults) -> None:
        """Start to log the models' runs, without waiting, so that the report can be written meanwhile."""
        from foldwise.tracking.planning import plan_study

        with contextlib.suppress(InputError):  # `finish` meets it again, and reports it
            self._plans[results] = plan_study(results)
            self._logger.send(LogRuns(self._plans[results]))

    def finish(
        self, results: StoredResults, models: Mapping[DatasetAndModel, Path] | None = None
    ) -> Delivery:
        """Log what the store lacks of the runs, the pickled `models` and the summary run, and wait."""
        from foldwise.tracking.planning import plan_study, plan_summary

        pickles = {pair: file.resolve() for pair, file in (models or {}).items()}
        try:
            study = self._plans.pop(results, None) or plan_study(results)
            summary = plan_summary(results, study.key, self.uri)
        except InputError as error:
            return self._undelivered(str(error), results.folder, bool(pickles))
        if not self._logger.is_alive:
            self.close()
            self._start()
        try:
            reply = self._logger.ask(Finish(study, summary, pickles))
        except BaseException:
            self.close()  # or the next study would get this one's reply
            raise
        if "error" in reply:
            return self._undelivered(reply["error"], results.folder, bool(pickles))
        return self._delivered(cast(Receipt, reply))

    def close(self) -> None:
        """Stop the logger process. It first completes the run that it is writing, if any."""
        self._stop_logger()

    def _start(self, early: EarlyLogger | None = None) -> None:
        self._logger = LoggerProcess(self.uri, self.experiment, early)
        self._stop_logger = weakref.finalize(self, self._logger.stop)

    def _delivered(self, receipt: Receipt) -> Delivery:
        counts = {"new": receipt["created"], "already there": receipt["reused"]}
        listed = ", ".join(f"{number:,} {state}" for state, number in counts.items() if number)
        lines = [f"MLflow runs in experiment {self.experiment!r}: {listed}."]
        if errors := receipt["model_errors"]:
            lines += [
                f"The saved {model} for {dataset} was not logged: {cause}."
                for dataset, model, cause in errors
            ]
            lines.append("To log the missing models, repeat the study.")
        return Delivery(
            ok=not errors,
            message="\n".join(lines),
            runs_created=receipt["created"],
            runs_reused=receipt["reused"],
            model_uris={(dataset, model): uri for dataset, model, uri in receipt["model_uris"]},
            view=self._view(receipt),
        )

    def _view(self, receipt: Receipt) -> str:
        if self.uri.is_server:
            return str(self.uri).rstrip("/") + filtered_page(receipt["experiment_id"], receipt["study_key"])
        return self.uri.command("ui", experiment=self.experiment) if self.uri.is_database else ""

    def _undelivered(self, cause: str, folder: Path, had_models: bool) -> Delivery:
        command = self.uri.command("sync", str(folder), experiment=self.experiment)
        models = " To log the saved models as well, repeat the study." if had_models else ""
        return Delivery(False, f"{cause}{models} The results are safe. Deliver them later with: {command}")
