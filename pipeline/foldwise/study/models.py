"""From a model's spec to the Model that the engine fits, and to its record in the results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from foldwise.config.grids import GridPoint, format_value
from foldwise.config.merge import without_keys
from foldwise.config.models import FINAL_STEP, ModelSettings, ModelSpec, as_target
from foldwise.errors import InputError
from foldwise.limits import Limits
from foldwise.metrics.catalog import find_ranking_metric
from foldwise.metrics.metric import Metric
from foldwise.models.fingerprint import digest
from foldwise.models.model import Distribution, Model, Preparation, Search
from foldwise.resampling.schemes import parse_resampling
from foldwise.results.records import ModelRecord
from foldwise.study.early_stopping import stopping_of
from foldwise.study.estimators import build_estimator, parameters
from foldwise.study.instantiate import describe, import_path
from foldwise.study.label_parameters import frozen_parts
from foldwise.study.missing_values import handles_missing
from foldwise.study.searches import count_draws, is_exhaustive, planned_settings, search_method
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
            built[task] = self._build(point.for_task(task), task)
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
        return [point.for_task(task) for kind, point in zip(kinds, points, strict=True) if suits[kind]]

    def record(self, point: GridPoint, ranking: Mapping[str, str], inner: tuple[str, ...]) -> ModelRecord:
        """Return what the results say about a model that has been built. `ranking` has each task's metric."""
        models = {task: model for task, model in self._built[point.name].items() if model}
        if point.spec.calibrate and "classification" not in models:
            raise InputError(
                f"Model {point.name!r}: `calibrate` is for classification, and the model runs only on "
                "regression data. Leave it out."
            )
        point = point.for_task("regression" if "regression" in models else "classification")
        written, first = describe(point.written), next(iter(models.values()))
        preparation = asdict(first.preparation)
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
            search=_recorded_search(point.spec, models, ranking),
            inner_splits=inner,
            early_stopping=_recorded_stopping(point.spec, first),
        )

    def _build(self, point: GridPoint, task: str) -> Model | None:
        spec, tuning, where = point.spec, point.spec.tuning, f"Model {point.name!r}"
        model = self._untuned(point.name, spec, task)
        if model is None:
            return None
        decision = spec.decide if task == "classification" else None
        model = replace(self._with_search(model, point, task), decision=decision)
        if point.own.get("tuning") and not model.is_tuned and not spec.calibrate:
            raise InputError(f"{where} has `tuning` but nothing to tune. Add tune: {{PARAMETER: [values]}}.")
        if tuning.metric is not None:
            metric = find_ranking_metric(tuning.metric, self.metrics, f"{where}: tuning.metric")
            model = replace(model, tuning_metric=metric)
        if tuning.resampling is not None:
            model = replace(model, inner=parse_resampling(tuning.resampling, f"{where}: tuning.resampling"))
        return replace(model, key=digest([self.seed, _content(model)]))

    def _with_search(self, model: Model, point: GridPoint, task: str) -> Model:
        """Return the model with a candidate for each setting of `tune` that is known before any fit."""
        spec = point.spec
        settings = planned_settings(spec, self.seed, self.limits.fits, f"Model {point.name!r}")
        if not settings:
            return model
        candidates = tuple(self._candidate(point, task, None, values) for values in settings)
        search = Search(search_method(spec), count_draws(spec), point.is_auto)
        if search.method == "tpe":
            template = digest([candidate.key for candidate in candidates])
            build = partial(self._candidate, point, task, template)
            search = replace(search, space=dict(sorted(spec.tune[0].items())), steps=(build,))
        return replace(model, candidates=candidates, search=search)

    def _candidate(
        self, point: GridPoint, task: str, template: str | None, values: Mapping[str, Any]
    ) -> Model:
        """Return the model at one setting. One that is made while fits run takes its key from `template`.

        By then the user may have edited the files that a key covers.
        """
        candidate = self._untuned(point.name, point.candidate(values), task)
        if candidate is None:
            raise InputError(
                f"Model {point.name!r}: {format_value(values)} is not for {task}. Take it out of `tune`."
            )
        setting = describe(values)
        key = digest([template, sorted(setting.items())] if template else [self.seed, _content(candidate)])
        return replace(candidate, setting=setting, key=key)

    def _untuned(self, name: str, spec: ModelSpec, task: str) -> Model | None:
        estimator = build_estimator(spec, task, f"Model {name!r}")
        if estimator is None:
            return None
        calibration = spec.calibrate if task == "classification" else None
        paths = seed_estimator(estimator, self.seed)
        return Model(
            name,
            estimator,
            _preparation(spec, estimator),
            calibration=calibration,
            seed_paths=paths,
            early_stopping=stopping_of(spec.early_stopping, estimator, f"Model {name!r}"),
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
    counts = {kind: count_draws(p.spec) for kind, p in dict(zip(kinds, points, strict=True)).items()}
    return sum(counts[kind] for kind in kinds)


def _content(model: Model) -> Any:
    """Return all that can change the model's predictions. Stored results hold its digest, so it is frozen."""
    candidates = [(_content(candidate), candidate.setting) for candidate in model.candidates]
    inner = model.inner and (model.inner.name, model.inner.settings)
    tuning_metric = model.tuning_metric and model.tuning_metric.name
    preparation = {key: getattr(model.preparation, key) for key in ("impute", "encode", "scale", "dense")}
    if model.preparation.features:
        preparation["features"] = asdict(model.preparation.features)
    decision = model.decision and asdict(model.decision)
    content: list[Any] = [model.estimator, preparation, candidates, inner, tuning_metric, decision]
    if model.calibration:
        content.append(model.calibration)
    if model.early_stopping:
        content.append({"early_stopping": asdict(model.early_stopping)})
    if (search := model.search) and search.method in ("race", "tpe"):  # the others are their candidates
        space = {key: asdict(of) if isinstance(of, Distribution) else of for key, of in search.space.items()}
        content.append({"method": search.method, "draws": search.draws, "space": space})
    return tuple(content)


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


def _recorded_search(spec: ModelSpec, models: Mapping[str, Model], ranking: Mapping[str, str]) -> Any:
    if not spec.tune:
        return {}
    return {
        "method": search_method(spec),
        "draws": count_draws(spec),
        "exhaustive": is_exhaustive(spec),
        "metrics": {
            task: model.tuning_metric.name if model.tuning_metric else ranking[task]
            for task, model in models.items()
        },
    }


def _recorded_stopping(spec: ModelSpec, model: Model) -> dict[str, Any]:
    used = {one.early_stopping for one in model.candidates or (model,)}
    stopping = next(filter(None, used), None)
    if stopping is None:
        return {}
    is_tuned = len(used) > 1 or any("early_stopping" in key for axes in spec.tune for key in axes)
    return {"tuned": True} if is_tuned else asdict(stopping)


def _recorded_parameters(written: ModelSettings) -> dict[str, Any]:
    """Return the parameters that the config sets, with each step's class under the step's name."""
    params = without_keys(written["estimator"], "_target_")
    for step, settings in (written.get("steps") or {}).items():
        for key, value in as_target(settings).items():
            params[step if key == "_target_" else f"{step}.{key}"] = value
    return params


def _final(estimator: Any) -> Any:
    return getattr(estimator, "named_steps", {}).get(FINAL_STEP, estimator)
