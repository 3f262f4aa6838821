"""The probe that keeps a fitted model, for `save_models`."""

from __future__ import annotations

from dataclasses import dataclass

import cloudpickle
import numpy as np

from foldwise.engine.fitting import FitError, FittedModel, describe_error
from foldwise.engine.split_data import SplitData
from foldwise.models.frames import own_columns
from foldwise.models.model import Model
from foldwise.models.saved import SavedModel
from foldwise.models.sources import Sources
from foldwise.models.user_code import user_code_by_value


@dataclass(eq=False)
class SaveModel:
    """The probe whose finding is the bytes of a pickled `SavedModel`."""

    sources: Sources  # the user's files that the model needs
    name: str = "saved_model"
    key: str | None = None

    def examine(self, model: Model, fitted: FittedModel, data: SplitData) -> np.ndarray:
        dataset, context, decision = data.dataset, data.context.metric_context, model.decision
        chosen = (c for c in model.candidates if all(fitted.chosen.get(k) == c.setting[k] for k in c.setting))
        preparation = next(chosen, model).preparation
        saved = SavedModel(
            estimator=fitted.estimator,
            preparer=fitted.preparer and fitted.preparer.narrowed(),
            columns=tuple(dataset.columns[i] for i in preparation.features.positions(dataset.columns)),
            labels=context.labels,
            sources=self.sources,
            positive=context.positive,
            threshold=fitted.chosen.get("threshold") if decision else None,
            costs=context.costs if decision and decision.rule == "min_cost" else None,
            raw_columns=own_columns(dataset, preparation),
            preparation=preparation,
            readout=fitted.readout,
        )
        try:
            with user_code_by_value():  # so that it loads where the user's file is not
                return np.frombuffer(cloudpickle.dumps(saved), np.uint8)
        except Exception as error:
            raise FitError(f"the fitted model cannot be pickled: {describe_error(error)}") from None
