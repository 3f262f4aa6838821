"""A study beside a published table: one table of the scores on the data sets and splits that both have."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from foldwise.comparison.study_scores import not_ranked
from foldwise.comparison.verdict import MAX_NAMES
from foldwise.errors import InputError
from foldwise.formatting import count, join_names
from foldwise.metrics.catalog import METRICS
from foldwise.resampling.forms import GIVEN
from foldwise.results.records import DatasetRecord
from foldwise.results.stored import StoredResults
from foldwise.score_tables.long_form import mean_over_splits, plain_name
from foldwise.score_tables.published import METRIC_ERROR, Published, PublishedDataset, in_one_metric
from foldwise.score_tables.table import ScoreTable

NOT_IN_THE_TABLE = "the table has no data set of that task id or name"
MIN_DECIMALS, MAX_DECIMALS = 3, 12
SIXTH_DIGIT = 5e-6  # the AutoML Benchmark writes six significant digits


@dataclass(frozen=True, eq=False)
class _Match:
    """A data set of the study, and the same one in the table."""

    record: DatasetRecord
    theirs: PublishedDataset
    metric: str
    scores: pd.DataFrame  # the table's; if the splits are the same, by the study's (repeat, fold)
    why_unpaired: str  # empty if the splits are the same


def join_published(results: StoredResults, published: Published, metric: str | None = None) -> ScoreTable:
    """Return the study's models and the table's, on the data sets that both have.

    Without `metric`, a data set is scored by the study's ranking metric if the table has that, and else by
    the table's own.
    """
    wanted = published.find_metric(metric) if metric else None
    matches, dropped = _matches(results, published, wanted)
    left_out = _not_ranked(results, matches)
    run = {model for match in matches for model in results.models_on(match.record.name)}
    models = [model for model in results.models if model in run and model not in left_out]
    if not models:
        reasons = " ".join(_by_reason(left_out, "{names}: {reason}."))
        raise InputError(
            f"No model of the study can be ranked beside {published.name}. {reasons} "
            "Choose a metric that they have, with metric=NAME."
        )
    names = _published_names(published.models, list(results.models))
    ours = {match.theirs.name: match.record.name for match in matches}
    paired = [match.record.name for match in matches if not match.why_unpaired]
    return in_one_metric(
        f"{results.settings.name} beside {published.name}",
        {match.record.name: _joined_scores(results, match, models, names) for match in matches},
        {match.record.name: match.metric for match in matches},
        [
            *published.notes,
            *_describe_coverage(published, matches, dropped),
            *_caveats(results, published, matches),
            *_by_reason(left_out, "Not ranked: {names} ({reason})."),
        ],
        as_errors=wanted == METRIC_ERROR,
        families={match.record.name: match.record.family for match in matches},
        imputed=tuple((ours[name], names[model]) for name, model in published.imputed if name in ours),
        published=tuple(names.values()),
        ratios={name: _test_train_ratio(results, name) for name in paired},
        untested={match.record.name: _why_untested(match) for match in matches},
        dropped=dropped,
        not_ranked=left_out,
    )


# Which data sets are the same


def _matches(
    results: StoredResults, published: Published, wanted: str | None
) -> tuple[list[_Match], dict[str, str]]:
    """Return the matches, and why each other data set of the study has none."""
    outcomes = {name: _match(results, record, published, wanted) for name, record in results.datasets.items()}
    dropped = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str)}
    found = [outcome for outcome in outcomes.values() if isinstance(outcome, _Match)]
    nearest: dict[str, _Match] = {}
    for match in sorted(found, key=lambda match: (bool(match.why_unpaired), bool(_changes(match)))):
        if (kept := nearest.setdefault(match.theirs.name, match)) is not match:
            dropped[match.record.name] = f"{kept.record.name} already stands for {match.theirs.name}"
    if not nearest:
        theirs = join_names((dataset.name for dataset in published.datasets), MAX_NAMES)
        raise InputError(
            f"The study and {published.name} have no data set in common. "
            f"{' '.join(_by_reason(dropped, '{names}: {reason}.'))} The table has {theirs}. Run the study on "
            "its tasks, with datasets=openml-task:ID, or give your data sets its names."
        )
    return [match for match in found if match.record.name not in dropped], dropped


def _match(
    results: StoredResults, record: DatasetRecord, published: Published, wanted: str | None
) -> _Match | str:
    """Return a data set's match, or why it has none."""
    if record.variant:
        return "it is a changed copy of a data set"
    if (theirs := _find(record, published.datasets)) is None:
        return NOT_IN_THE_TABLE
    if difference := _difference(record, theirs):
        return f"the table's {theirs.name} {difference}"
    if results.design(record.name).row_data.score_weight is not None:
        return "its scores are weighted, and the table's are not"
    choices = [results.settings.metrics[record.task], *theirs.scores]
    if wanted:
        choices = [theirs.own_metric if wanted == METRIC_ERROR else wanted]
    for metric in choices:
        if (scores := theirs.scores_in(metric)) is not None and METRICS[metric].suits(record.task):
            return _on_same_splits(
                results, _Match(record, theirs, metric, scores, _why_unpaired(record, theirs))
            )
    return f"the table has no {wanted or f'score for {record.task}'} on it"


def _find(record: DatasetRecord, datasets: Sequence[PublishedDataset]) -> PublishedDataset | None:
    """Look by task id, then by name, and then by name without regard to case and punctuation."""
    if same_task := [theirs for theirs in datasets if _same_task(record, theirs)]:
        return same_task[0]
    for spelling in (str, plain_name):
        for name in filter(None, [record.name, record.about.get("openml_name")]):
            if len(found := [theirs for theirs in datasets if spelling(theirs.name) == spelling(name)]) == 1:
                return found[0]
    return None


def _same_task(record: DatasetRecord, theirs: PublishedDataset) -> bool:
    return theirs.task_id is not None and theirs.task_id == record.about.get("openml_task")


def _difference(record: DatasetRecord, theirs: PublishedDataset) -> str:
    """Return what shows that a data set of the same name is, or may be, another."""
    if _same_task(record, theirs):
        return ""
    kind = {0: "regression", 2: "binary"}.get(len(record.classes), "multiclass")
    if theirs.kind not in (None, kind):
        return f"is a {theirs.kind} task, and the study's is {kind}"
    if theirs.rows not in (None, record.rows):
        return f"has {theirs.rows:,} rows, and the study's has {record.rows:,}"
    task = record.about.get("openml_task")
    if task and theirs.task_id and (theirs.rows, theirs.inputs) != (record.rows, record.inputs):
        return f"is OpenML task {theirs.task_id}, and the study's is task {task}"
    return ""


def _changes(match: _Match) -> str:
    """Return how the study's inputs differ from those that the published methods had, as far as is known."""
    if keys := match.record.about.get("openml_changed"):
        return f"the study set {join_names(keys)}"
    if not _same_task(match.record, match.theirs) and match.theirs.inputs not in (None, match.record.inputs):
        return f"the study has {count(match.record.inputs, 'input')}, and the table {match.theirs.inputs:,}"
    return ""


# Which splits are the same


def _why_unpaired(record: DatasetRecord, theirs: PublishedDataset) -> str:
    if not _same_task(record, theirs):
        return "the study and the table are not known to have the same splits"
    if not record.traits.given_splits or record.resampling["name"] == GIVEN:
        return "the study did not use the task's official splits"
    return ""


def _on_same_splits(results: StoredResults, match: _Match) -> _Match:
    """Return `match` with the table's splits named as the study names them, if they are the same."""
    if match.why_unpaired:
        return match
    ours = [(split.repeat, split.fold) for split in results.split_objects(match.record.name)]
    if (splits := _as_our_splits(list(match.scores.index), ours)) is None:
        why = "the table's folds are not numbered as the task's are"
        if list(match.scores.index) == [("", "")]:
            why = "the table has one score for each model"
        return replace(match, why_unpaired=why)
    scores = match.scores.set_axis(pd.MultiIndex.from_tuples(splits, names=["repeat", "fold"]))
    return replace(match, scores=scores.dropna(how="all").sort_index())


def _as_our_splits(
    labels: Sequence[tuple[str, str]], ours: Sequence[tuple[int, int]]
) -> list[tuple[int, int]] | None:
    """Return the split that each (repeat, fold) of the table means, or None if that is in doubt."""
    repeats, folds = zip(*labels, strict=True)
    if not any(repeats):
        positions = _from_zero(folds, len(ours), also_whole=ours[-1][1] + 1)
        return None if positions is None else [ours[position] for position in positions]
    repeat, fold = _from_zero(repeats, ours[-1][0] + 1), _from_zero(folds, ours[-1][1] + 1)
    if repeat is None or fold is None:
        return None
    splits = list(zip(repeat, fold, strict=True))
    return splits if set(splits) <= set(ours) else None


def _from_zero(labels: Sequence[str], size: int, also_whole: int = 0) -> list[int] | None:
    """Return `labels` as positions among `size`. They count from 0 if one is 0.

    They count from 1 only if they run up to `size`, or to `also_whole`, without a gap.
    """
    if not all(re.fullmatch("[0-9]{1,9}", label) for label in labels):
        return None
    numbers = [int(label) for label in labels]
    if len(set(numbers)) < len(set(labels)):
        return None
    if min(numbers) == 0 and max(numbers) < size:
        return numbers
    from_one = any(set(numbers) == set(range(1, whole + 1)) for whole in (size, also_whole))
    return [number - 1 for number in numbers] if from_one else None


def _test_train_ratio(results: StoredResults, dataset: str) -> float:
    splits = results.split_objects(dataset)
    return sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)


def _why_untested(match: _Match) -> str:
    return match.why_unpaired or "the study and the table have only one split in common"


# The models and their scores


def _not_ranked(results: StoredResults, matches: Sequence[_Match]) -> dict[str, str]:
    """Return the study's models that would rank last somewhere through no failure of their own."""
    reasons: dict[str, str] = {}
    for match in reversed(matches):
        name = match.record.name
        lacking = not_ranked(results, METRICS[match.metric], [match.record])
        reasons |= {model: f"{match.metric} does not apply: {why}" for model, why in lacking.items()}
        reasons |= dict.fromkeys(results.models.keys() - results.models_on(name), f"not run on {name}")
    return {model: reasons[model] for model in results.models if model in reasons}


def _published_names(theirs: Sequence[str], ours: Sequence[str]) -> dict[str, str]:
    """Return what to call each published method. One that has a name of the study's is another model."""
    names, taken = {}, {*theirs, *ours}
    for model in theirs:
        name = model
        while model in ours and name in taken:
            name += " (published)"
        names[model] = name
        taken.add(name)
    return names


def _joined_scores(
    results: StoredResults, match: _Match, models: Sequence[str], names: Mapping[str, str]
) -> pd.DataFrame:
    """Return the scores on the shared splits or, if none is known to be shared, one row of means."""
    dataset, theirs = match.record.name, match.scores.rename(columns=names)
    whole = [results.lookup.score(dataset, model, match.metric) for model in models]
    if match.why_unpaired:
        ours = pd.DataFrame([[score.value for score in whole]], columns=models)
        theirs = mean_over_splits(theirs).to_frame().T
    else:
        rows = results.scores
        rows = rows[(rows["dataset"] == dataset) & (rows["metric"] == match.metric)]
        ours = rows.pivot(index=["repeat", "fold"], columns="model", values="value")
        finished = [model for model, score in zip(models, whole, strict=True) if score.status == "ok"]
        ours = ours.reindex(index=theirs.index, columns=finished).reindex(columns=models)
    ours = ours.where(np.isfinite(ours))
    return pd.concat([_tied_but_for_rounding(ours, theirs), theirs], axis=1)


def _tied_but_for_rounding(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Give a model a published method's scores if those are its own, rounded, on every split.

    Otherwise the digits that the table lacks would rank one above the other, and could even be significant.
    """
    published, scores = theirs.to_numpy(float), ours.to_numpy(float, copy=True)
    digits = range(MIN_DECIMALS, MAX_DECIMALS)
    exact = (n for n in digits if np.allclose(published.round(n), published, 0, 1e-13, equal_nan=True))
    tolerance = np.maximum(0.5 * 10.0 ** -next(exact, MAX_DECIMALS), SIXTH_DIGIT * np.abs(published))
    for own in scores.T:
        gaps = np.abs(published - own[:, None])
        if len(same := np.flatnonzero((gaps <= tolerance).all(axis=0))):
            own[:] = published[:, same[gaps[:, same].sum(axis=0).argmin()]]
    return pd.DataFrame(scores, ours.index, ours.columns)


# What the reader should know


def _by_reason(reasons: Mapping[str, str], sentence: str) -> Iterator[str]:
    for reason in dict.fromkeys(filter(None, reasons.values())):
        names = join_names([name for name in reasons if reasons[name] == reason], MAX_NAMES)
        yield sentence.format(names=names, reason=reason)


def _describe_coverage(
    published: Published, matches: Sequence[_Match], dropped: Mapping[str, str]
) -> Iterator[str]:
    yield from _by_reason(dropped, "Dropped from the study: {names} ({reason}).")
    used = {match.theirs.name for match in matches}
    if others := [dataset.name for dataset in published.datasets if dataset.name not in used]:
        yield (
            f"Dropped from the table: {len(others):,} of its {len(published.datasets):,} data sets, which "
            f"have no match in the study ({join_names(others, MAX_NAMES)})."
        )
    by_name = [
        match.record.name + (f" as {match.theirs.name}" if match.theirs.name != match.record.name else "")
        for match in matches
        if not _same_task(match.record, match.theirs)
    ]
    if by_name:
        names = join_names(by_name, MAX_NAMES)
        yield f"Matched by name and not by task id, so check that the data are the same: {names}."


def _caveats(results: StoredResults, published: Published, matches: Sequence[_Match]) -> Iterator[str]:
    by_name = {match.record.name: match for match in matches}
    yield from _by_reason(
        {name: match.why_unpaired for name, match in by_name.items()},
        "On {names}, each side has its own mean and there are no paired tests, because {reason}.",
    )
    yield from _by_reason(
        {
            name: f"{len(match.scores):,} of the study's {splits:,} splits"
            for name, match in by_name.items()
            if not match.why_unpaired and len(match.scores) < (splits := len(results.split_objects(name)))
        },
        "On {names}, the table has {reason}, and all models are scored on those alone.",
    )
    yield from _by_reason(
        {name: _changes(match) for name, match in by_name.items()},
        "On {names}, {reason}, so its models may not have had the inputs that the published methods had.",
    )
    yield from _by_reason(
        {name: _convention(match) for name, match in by_name.items()},
        "On {names}, {reason}; check that the table does the same.",
    )
    others = dict.fromkeys(m.theirs.own_metric for m in matches if m.theirs.own_metric != m.metric)
    if others and published.tuned_for_own_metric:
        yield (
            f"The published methods were run for {join_names(others)}, so another metric may favour the "
            f"study. metric={METRIC_ERROR} compares by theirs."
        )


def _convention(match: _Match) -> str:
    """Return the choice behind a score of single classes. Two classes have one AUC, whichever is positive."""
    metric, record = METRICS[match.metric], match.record
    if metric.of_classes is None or (metric.is_roc_area and len(record.classes) == 2):
        return ""
    if record.positive is None:
        return f"the study's {metric.name} is the plain mean over the classes"
    return f"the study's {metric.name} is that of the class {record.positive!r}"
