"""Finding foldwise's runs by their tags: in a store, and as a page of MLflow's UI.

MLflow loads the whole of every run that a search returns, so each search here is narrow.
"""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from foldwise.tracking.runs import metric_key

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

KEY_TAG = "foldwise.key"  # the key of the run's plan
WRITER_TAG = "foldwise.writer"  # who began the run, and when
MODEL_TAG = "foldwise.model_uri"  # the run's saved model
LATEST_TAG = "foldwise.latest"  # on an experiment: when a study was last delivered, and which


def study_tag(study_key: str) -> str:
    """Return the tag that marks the runs of a study. A run that several studies share has one for each."""
    return f"study_{study_key}"


def is_complete(run: Run | None) -> bool:
    """Whether `run` exists and was written to its end."""
    return run is not None and run.info.status in ("FINISHED", "FAILED")


def find_runs(client: MlflowClient, experiment_id: str, keys: Iterable[str]) -> dict[str, Run]:
    """Return the run of each key that has one, preferring a complete run to a half-written one.

    Keys start with a digest of their data and splits, so one search serves a data set. Where that
    would return far more than was asked for, as after a long sweep, each key gets a search of its own.
    """
    found: list[Run] = []
    for prefix, group in itertools.groupby(sorted(keys), lambda key: key.partition("-")[0]):
        wanted = list(group)
        limit = 2 * len(wanted) + 5
        if len(wanted) > 1:
            query = f"tags.`{KEY_TAG}` LIKE '{prefix}-%'"
            runs = client.search_runs([experiment_id], query, max_results=limit)
            if len(runs) < limit and not runs.token:
                found += [run for run in runs if run.data.tags[KEY_TAG] in wanted]
                continue
        for key in wanted:
            found += client.search_runs([experiment_id], f"tags.`{KEY_TAG}` = '{key}'", max_results=limit)
    return {run.data.tags[KEY_TAG]: run for run in sorted(found, key=is_complete)}


def find_run(client: MlflowClient, experiment_id: str, key: str) -> Run | None:
    """Return the run of one key, if it has any."""
    return find_runs(client, experiment_id, [key]).get(key)


def find_open_runs(client: MlflowClient, experiment_id: str) -> list[Run]:
    """Return foldwise's runs that are RUNNING. Each writer has at most one at a time."""
    return client.search_runs([experiment_id], f"attributes.status = 'RUNNING' AND tags.`{WRITER_TAG}` != ''")


def has_deleted_runs(client: MlflowClient, experiment_id: str, study_key: str) -> bool:
    """Whether somebody deleted a run of the study."""
    from mlflow.entities import ViewType

    query = _study_filter(study_key)
    return bool(client.search_runs([experiment_id], query, ViewType.DELETED_ONLY, max_results=1))


def find_summary(client: MlflowClient, study_key: str | None, experiment: str | None) -> Run | None:
    """Return the newest summary run of a study, by default the latest, in one experiment or in any."""
    candidates = []
    for found in client.search_experiments(filter_string=f"tags.`{LATEST_TAG}` != ''"):
        if experiment in (None, found.name):
            delivered_at, _, latest_key = found.tags[LATEST_TAG].partition(" ")
            candidates.append((delivered_at, found.experiment_id, study_key or latest_key))
    for _, experiment_id, key in sorted(candidates, reverse=True):
        query = f"tags.`{KEY_TAG}` LIKE '{key}%' AND tags.kind = 'summary'"
        if summaries := client.search_runs([experiment_id], query, max_results=1):
            return summaries[0]
    return None


def study_key_of(summary: Run) -> str:
    """Return the key of a summary run's study. The run of a rebuilt report has more after it."""
    return summary.data.tags[KEY_TAG].partition("-")[0]


def filtered_page(experiment_id: str, study_key: str) -> str:
    """Return the path, below a server's address, of the UI's list of a study's runs."""
    return _page(experiment_id, searchFilter=_study_filter(study_key))


def save_view(client: MlflowClient, summary: Run) -> str:
    """Store a view of a study's runs that shows their scores and swept settings, and return its page.

    Without a view, which MLflow keeps in a tag of the experiment, the UI hides these columns. It applies a
    view only while the address has no filter, and then adds the filter to the address. So no link can
    keep the columns through Back or a reload: the user must save the view in the browser.
    """
    experiment_id, study_key = summary.info.experiment_id, study_key_of(summary)
    metrics = [metric_key(name) for name in summary.data.params["metric"].split(", ")]
    swept = filter(None, summary.data.params.get("grid", "").split(", "))
    widths = {  # in pixels, from left to right
        "attributes.`Run Name`": 300,
        **{f"metrics.`{key}`": 110 for key in metrics},
        **{f"params.`{name}`": 110 for name in swept},
        **{f"metrics.`{end}/{key}`": 130 for key in metrics for end in ("low", "high")},
        **{f"tags.`{tag}`": 200 for tag in summary.data.tags if tag.rpartition("/")[2] == "use"},
    }
    view = {
        "searchFilter": _study_filter(study_key),
        "selectedColumns": list(widths),
        "columnOrder": list(widths),  # by default, all metrics come before the parameters
        "columnWidths": widths,
    }
    client.set_experiment_tag(experiment_id, f"mlflow.sharedViewState.{study_key}", json.dumps(view))
    return _page(experiment_id, viewStateShareKey=study_key)


def _study_filter(study_key: str) -> str:
    return f"tags.{study_tag(study_key)} = 'yes'"


def _page(experiment_id: str, **query: str) -> str:
    query = {"workflowType": "machine_learning", **query}  # without it, MLflow opens a page of traces
    return f"/#/experiments/{experiment_id}/runs?{urlencode(query, quote_via=quote)}"
