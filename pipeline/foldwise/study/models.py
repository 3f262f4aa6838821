"""From a model's spec to the Model that the engine fits, and to its record in the results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from foldwise.config.grids import GridPoint, combinations, count_combinations, format_value
from foldwise.config.merge import without_keys
from foldwise.config.models import FINAL_STEP, Distribution, ModelSettings, ModelSpec, as_target
from foldwise.errors import InputError
from foldwise.limits import Limits
from foldwise.metrics.catalog import find_ranking_metric
from foldwise.metrics.metric import Metric
from foldwise.models.fingerprint import digest
from foldwise.models.model import Model, Preparation
from foldwise.resampling.schemes import parse_resampling
from foldwise.results.records import ModelRecord
from foldwise.study.estimators import build_estimator, parameters
from foldwise.study.instantiate import describe, import_path
from foldwise.study.label_parameters import frozen_parts
from foldwise.study.missing_values import handles_missing
from foldwise.study.seeds import is_randomised, seed_estimator


@dataclass(frozen=True)
class ModelBuilder:
    """Builds each model of a study once for each task."""

    seed: int
    metrics: Mapping[str, Metric]
    limits: Limits
    model_seeds: int = 1
    _built: dict[str, dict[str, Model | None]] = field(default_factory=dict)  # by name, then task

    def for_task(self, point: GridPoint, task: str) -> Model | None:
        """Return the model for classification or regression, or None if it is only for the other."""
        built = self._built.setdefault(point.name, {})
        if task not in built:
            built[task] = self._build(point, task)
        return built[task]

    def suited(self, points: Sequence[GridPoint], task: str) -> list[GridPoint]:
        """Return the points that are for `task`, building one of those that differ only in plain values."""
        suits: dict[str, bool] = {}
        kinds = [
            repr([point.base, *(v for k, v in point.values.items() if _may_change_task(k, v))])
            for point in points
        ]
        for kind, point in zip(kinds, points, strict=True):
            if kind not in suits:
                suits[kind] = self._untuned(point.name, point.spec, task) is not None
        return [point for kind, point in zip(kinds, points, strict=True) if suits[kind]]

    def record(self, point: GridPoint) -> ModelRecord:
        """Return what the results say about a model that has been built."""
        models = {task: model for task, model in self._built[point.name].items() if model}
        if point.spec.calibrate and "classification" not in models:
            raise InputError(
                f"Model {point.name!r}: `calibrate` is for classification, and the model runs only on "
                "regression data. Leave it out."
            )
        written = describe(point.written)
        preparation = asdict(next(iter(models.values())).preparation)
        tune = written.get("tune") or {}
        return ModelRecord(
            name=point.name,
            base=point.base,
            preset=point.spec.preset or "",
            estimator={task: import_path(type(_final(model.estimator))) for task, model in models.items()},
            keys={task: model.key for task, model in models.items()},
            params=_recorded_parameters(written),
            point=describe(point.values),
            preparation={key: preparation[key] for key in ("impute", "encode", "scale")},
            features=str(point.spec.features),
            tune=tune if isinstance(tune, dict) else {"grids": tune},
            tuning=written.get("tuning") or {},
            decide=written.get("decide"),
            calibrate=next((model.calibration for model in models.values() if model.calibration), None),
            description=point.spec.description,
            model_seeds=self.model_seeds if any(map(is_randomised, models.values())) else 1,
        )

    def _build(self, point: GridPoint, task: str) -> Model | None:
        spec, tuning, where = point.spec, point.spec.tuning, f"Model {point.name!r}"
        model = self._untuned(point.name, spec, task)
        if model is None:
            return None
        decision = spec.decide if task == "classification" else None
        candidates = self._candidates(point, task)
        model = replace(model, candidates=candidates, decision=decision)
        if tuning.model_fields_set and not model.is_tuned and not spec.calibrate:
            raise InputError(f"{where} has `tuning` but nothing to tune. Add tune: {{PARAMETER: [values]}}.")
        if tuning.metric is not None:
            metric = find_ranking_metric(tuning.metric, self.metrics, f"{where}: tuning.metric")
            model = replace(model, tuning_metric=metric)
        if tuning.resampling is not None:
            model = replace(model, inner=parse_resampling(tuning.resampling, f"{where}: tuning.resampling"))
        return replace(model, key=digest([self.seed, _content(model)]))

    def _candidates(self, point: GridPoint, task: str) -> tuple[Model, ...]:
        """Return a model for each combination of hyperparameters that `tune` chooses among."""
        where, candidates = f"Model {point.name!r}", []
        for values in _search_space(point.spec, self.seed, self.limits.fits, f"{where}: tune"):
            candidate = self._untuned(point.name, point.candidate(values), task)
            if candidate is None:
                raise InputError(f"{where}: {format_value(values)} is not for {task}. Take it out of `tune`.")
            candidates.append(replace(candidate, setting=describe(values)))
        return tuple(candidates)

    def _untuned(self, name: str, spec: ModelSpec, task: str) -> Model | None:
        estimator = build_estimator(spec, task, f"Model {name!r}")
        if estimator is None:
            return None
        calibration = spec.calibrate if task == "classification" else None
        paths = seed_estimator(estimator, self.seed)
        return Model(
            name, estimator, _preparation(spec, estimator), calibration=calibration, seed_paths=paths
        )


def _may_change_task(key: str, value: Any) -> bool:
    return key.endswith(("_target_", "estimator", "regressor")) or not isinstance(
        value, str | int | float | None
    )


def count_settings(points: Sequence[GridPoint]) -> int:
    """Return how many settings the models try on each split, without making them."""
    kinds = [
        repr([p.base, *(item for item in p.values.items() if item[0].startswith("tun"))]) for p in points
    ]
    counts = {kind: _count_candidates(p.spec) for kind, p in dict(zip(kinds, points, strict=True)).items()}
    return sum(counts[kind] for kind in kinds)


def _count_candidates(spec: ModelSpec) -> int:
    draws = spec.tuning.draws
    if not spec.tunes_listed_values:
        return draws or 1
    listed = max(1, count_combinations(spec.tune))
    return min(draws or listed, listed)


def _content(model: Model) -> Any:
    """Return all that can change the model's predictions. Stored results hold its digest, so it is frozen."""
    candidates = [(_content(candidate), candidate.setting) for candidate in model.candidates]
    inner = model.inner and (model.inner.name, model.inner.settings)
    tuning_metric = model.tuning_metric and model.tuning_metric.name
    preparation = {key: getattr(model.preparation, key) for key in ("impute", "encode", "scale", "dense")}
    if model.preparation.features:
        preparation["features"] = asdict(model.preparation.features)
    decision = model.decision and asdict(model.decision)
    content = model.estimator, preparation, candidates, inner, tuning_metric, decision
    return (*content, model.calibration) if model.calibration else content


def _preparation(spec: ModelSpec, estimator: Any) -> Preparation:
    """Return the preprocessing. A pipeline that picks columns itself gets them raw, unless any is set."""
    is_set = spec.impute or spec.encode or spec.scale
    picks_columns = any(parameters(estimator, "transformers")) or any(
        hasattr(part, "feature_names_in_") for part in frozen_parts(estimator)
    )
    encode = spec.encode or ("none" if picks_columns and not is_set else "onehot")
    impute = spec.impute or "auto"
    if impute == "auto":
        impute = "none" if encode == "none" or handles_missing(estimator) else "median"
    return Preparation(impute, encode, spec.scale or "none", features=spec.features)


def _search_space(spec: ModelSpec, seed: int, max_points: int, where: str) -> list[dict[str, Any]]:
    """Return the combinations to try, in the order of GridSearchCV or RandomizedSearchCV.

    The order matters, since the first of equally good combinations is chosen.
    """
    grids = [{key: _as_scipy(axes[key]) for key in sorted(axes)} for axes in spec.tune]
    draws = spec.tuning.draws
    if draws is None or not grids:
        return combinations(grids, where, max_points)
    if draws > max_points:
        raise InputError(f"{where}: tuning.draws is {draws:,}. Draw fewer, or raise limits.fits.")
    from sklearn.model_selection import ParameterSampler

    if spec.tunes_listed_values:
        draws = min(draws, count_combinations(grids))
    return [
        {key: drawn[key].item() if hasattr(drawn[key], "item") else drawn[key] for key in sorted(drawn)}
        for drawn in ParameterSampler(grids, draws, random_state=seed)
    ]


def _as_scipy(values: Any) -> Any:
    """Return a Distribution as SciPy's, and anything else as it is."""
    if not isinstance(values, Distribution):
        return values
    from scipy import stats

    low, high = values.low, values.high
    if values.kind == "uniform":
        return stats.uniform(low, high - low)
    return stats.loguniform(low, high) if values.kind == "loguniform" else stats.randint(low, high + 1)


def _recorded_parameters(written: ModelSettings) -> dict[str, Any]:
    """Return the parameters that the config sets, with each step's class under the step's name."""
    params = without_keys(written["estimator"], "_target_")
    for step, settings in (written.get("steps") or {}).items():
        for key, value in as_target(settings).items():
            params[step if key == "_target_" else f"{step}.{key}"] = value
    return params


def _final(estimator: Any) -> Any:
    return getattr(estimator, "named_steps", {}).get(FINAL_STEP, estimator)
