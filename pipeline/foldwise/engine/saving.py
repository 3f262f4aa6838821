"""The fit of a final model, and the probe that keeps it: for `save_models`, `predict` and `results.fit`."""

from __future__ import annotations

from dataclasses import dataclass

import cloudpickle
import numpy as np

from foldwise.data.unseen_levels import levels_in
from foldwise.data.unusual_numbers import ranges_in
from foldwise.engine.fitting import FitError, FittedModel, describe_error
from foldwise.engine.plan import Fit
from foldwise.engine.split_data import SplitData
from foldwise.formatting import count
from foldwise.models.fingerprint import user_sources
from foldwise.models.frames import own_categories, own_columns
from foldwise.models.model import Model
from foldwise.models.saved import SavedModel
from foldwise.models.sources import Sources
from foldwise.models.user_code import user_code_by_value
from foldwise.resampling.split import Split
from foldwise.study.evaluations import Evaluation


def final_fit(evaluation: Evaluation, model: Model, refit: str | None) -> Fit:
    """Return the fit that gives a model for use: on all rows or, with `refit` "train", without a test set."""
    dataset, only = evaluation.dataset, evaluation.only_split
    rows, words = np.arange(dataset.rows), f"all {count(dataset.rows, 'row')}"
    if only is not None and refit == "train":
        rows, words = only.train, f"the {count(only.train_size, 'training row')}"
    elif only is not None:
        words += f" (the {count(len(only.test), 'test row')} too; refit=train leaves those out)"
    split = Split(dataset.rows, rows[:1], rows, role="all")  # one test row shows that it predicts
    probe = SaveModel(user_sources(model.estimators), words)
    return Fit(evaluation, model, split.in_time_order(dataset.time), (probe,))


@dataclass(eq=False)
class SaveModel:
    """The probe whose finding is the bytes of a pickled `SavedModel`."""

    sources: Sources  # the user's files that the model needs
    trained_on: str  # its training rows, in words
    name: str = "saved_model"
    key: str | None = None

    def examine(self, model: Model, fitted: FittedModel, data: SplitData) -> np.ndarray:
        dataset, context, decision = data.dataset, data.context.metric_context, model.decision
        preparation = fitted.preparation
        used = preparation.features.positions(dataset.columns)
        saved = SavedModel(
            estimator=fitted.estimator,
            preparer=fitted.preparer and fitted.preparer.narrowed(),
            columns=tuple(dataset.columns[i] for i in used),
            labels=context.labels,
            sources=self.sources,
            positive=context.positive,
            threshold=fitted.chosen.get("threshold") if decision else None,
            costs=context.costs if decision and decision.rule == "min_cost" else None,
            raw_columns=own_columns(dataset, preparation),
            preparation=preparation,
            readout=fitted.readout,
            class_names=dataset.classes,
            trained_on=self.trained_on,
            seen_levels=levels_in(dataset, data.split.train),
            categories=own_categories(dataset, preparation),
            ranges=ranges_in(dataset, data.split.train, used),
        )
        try:
            with user_code_by_value():  # so that it loads where the user's file is not
                return np.frombuffer(cloudpickle.dumps(saved), np.uint8)
        except Exception as error:
            raise FitError(f"the fitted model cannot be pickled: {describe_error(error)}") from None
