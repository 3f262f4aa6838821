"""From a model's settings to the Model that runs on one data set."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from foldwise.errors import InputError, check_choice
from foldwise.limits import Limits
from foldwise.metrics.metric import Metric
from foldwise.models.identity import digest
from foldwise.models.model import ENCODINGS, IMPUTATIONS, SCALINGS, Model, Preparation
from foldwise.resampling.schemes import parse_resampling
from foldwise.results.records import ModelRecord
from foldwise.study.estimators import FINAL_STEP, build_estimator, parameters
from foldwise.study.missing_values import takes_gaps
from foldwise.study.specs import Spec, Variant, check_tuning, format_value, with_settings
from foldwise.study.targets import describe, import_path
from foldwise.study.tuning import candidate_settings, parse_decision


@dataclass(frozen=True)
class ModelBuilder:
    """Builds each model once for each task, and fits it to a data set's columns and labels."""

    seed: int
    metrics: Mapping[str, Metric]
    limits: Limits
    built: dict[tuple[str, str], Model | None] = field(default_factory=dict)

    def for_task(self, variant: Variant, task: str) -> Model | None:
        if (variant.name, task) not in self.built:
            self.built[variant.name, task] = self._build(variant, task)
        return self.built[variant.name, task]

    def record(self, variant: Variant) -> ModelRecord:
        models = {task: model for (name, task), model in self.built.items() if name == variant.name and model}
        spec = describe(variant.spec)
        params = {key: value for key, value in spec["estimator"].items() if key != "_target_"}
        for step, settings in (spec.get("steps") or {}).items():
            named = settings if isinstance(settings, dict) else {"_target_": settings}
            params |= {step if key == "_target_" else f"{step}.{key}": value for key, value in named.items()}
        preparation = asdict(next(iter(models.values())).preparation)
        tune = spec.get("tune") or {}
        return ModelRecord(
            name=variant.name,
            base=variant.base,
            preset=spec.get("preset") or "",
            estimator={task: import_path(type(_final(model.estimator))) for task, model in models.items()},
            keys={task: model.key for task, model in models.items()},
            params=params,
            point=describe(variant.point),
            preparation={key: preparation[key] for key in ("impute", "encode", "scale")},
            tune=tune if isinstance(tune, dict) else {"grids": tune},
            tuning=spec.get("tuning") or {},
            decide=spec.get("decide"),
            description=str(spec.get("description") or ""),
        )

    def _build(self, variant: Variant, task: str) -> Model | None:
        spec, where = variant.spec, f"Model {variant.name!r}"
        model = self._plain(variant.name, spec, task, where)
        if model is None:
            return None
        tuning = check_tuning(spec.get("tuning"), where)
        decision = parse_decision(spec.get("decide"), where) if task == "classification" else None
        settings = candidate_settings(
            spec.get("tune"), tuning.get("draws"), self.seed, self.limits.fits, where
        )
        if tuning and not settings and not (decision and decision.rule == "tuned"):
            raise InputError(f"{where} has `tuning` but nothing to tune. Add tune: {{PARAMETER: [values]}}.")
        candidates = []
        for setting in settings:
            if (candidate := self._plain(variant.name, with_settings(spec, setting), task, where)) is None:
                raise InputError(
                    f"{where}: {format_value(setting)} is not for {task}. Take it out of `tune`."
                )
            candidates.append(replace(candidate, setting=describe(setting)))
        inner = tuning.get("resampling")
        if "metric" in tuning:
            check_choice(tuning["metric"], self.metrics, f"{where}: tuning.metric")
        model = replace(
            model,
            candidates=tuple(candidates),
            inner=None if inner is None else parse_resampling(inner, f"{where}: tuning.resampling"),
            tuning_metric=self.metrics.get(tuning.get("metric", "")),
            decision=decision,
        )
        return replace(model, key=digest([self.seed, _content(model)]))

    def _plain(self, name: str, spec: Spec, task: str, where: str) -> Model | None:
        estimator = build_estimator(spec, task, self.seed, where)
        return None if estimator is None else Model(name, estimator, _preparation(spec, estimator, where))


def _content(model: Model) -> Any:
    candidates = [(_content(candidate), candidate.setting) for candidate in model.candidates]
    inner = model.inner and (model.inner.name, model.inner.settings)
    tuning_metric = model.tuning_metric and model.tuning_metric.name
    decision = model.decision and asdict(model.decision)
    return model.estimator, asdict(model.preparation), candidates, inner, tuning_metric, decision


def _final(estimator: Any) -> Any:
    return getattr(estimator, "named_steps", {}).get(FINAL_STEP, estimator)


def _preparation(spec: Spec, estimator: Any, where: str) -> Preparation:
    """A pipeline that picks columns itself gets them raw, unless the config prepares them."""
    given = {
        key: "none" if spec[key] is None else spec[key]
        for key in ("impute", "encode", "scale")
        if key in spec
    }
    picks_columns = any(parameters(estimator, "transformers")) and not given
    chosen = {"impute": "auto", "encode": "none" if picks_columns else "onehot", "scale": "none"} | given
    for key, choices in (("impute", IMPUTATIONS), ("encode", ENCODINGS), ("scale", SCALINGS)):
        check_choice(chosen[key], choices, f"{where}: {key}")
    if chosen["encode"] == "none" and (chosen["scale"] != "none" or chosen["impute"] in ("median", "mean")):
        raise InputError(
            f"{where}: encode: none hands over the raw columns. Set scale and impute to none too."
        )
    if chosen["impute"] == "auto":
        chosen["impute"] = "none" if chosen["encode"] == "none" or takes_gaps(estimator) else "median"
    return Preparation(chosen["impute"], chosen["encode"], chosen["scale"])
