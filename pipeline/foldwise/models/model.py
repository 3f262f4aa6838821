"""A model as the engine sees it: an unfitted estimator and all that surrounds its fit."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from foldwise.models.features import ALL_FEATURES, Features

SCALINGS = ("none", "standard", "minmax")
ENCODINGS = ("onehot", "k_minus_1", "ordinal", "none")
CALIBRATIONS = ("none", "sigmoid", "isotonic")
IMPUTATIONS = ("auto", "median", "mean", "none")
DISTRIBUTIONS = ("uniform", "loguniform", "randint", "lograndint")
SEARCH_METHODS = ("grid", "random", "race", "tpe")


@dataclass(frozen=True)
class Preparation:
    """The preprocessing: how columns become the estimator's input. Models with the same share the work."""

    impute: str = "median"  # "auto" is settled before this is built
    encode: str = "onehot"  # "none" hands the estimator a DataFrame of the raw columns
    scale: str = "none"
    dense: bool = False  # the estimator does not take a sparse matrix
    features: Features = ALL_FEATURES
    # The rest are settled for each data set.
    sparse: bool = False  # indicators are so many that the estimator gets a sparse matrix
    pairwise: bool = (
        False  # there is a column for each row, and the estimator gets those of the training rows
    )
    zero_empty: bool = False  # a column without training values becomes 0, though nothing is imputed
    # Under "none": "text" leaves levels as the user has them, "categories" gives them that dtype, and
    # "inputs" also splits dates into their parts and omits the columns that are not inputs.
    frame: str = "text"
    plain_names: bool = False  # LightGBM and XGBoost refuse brackets and the like in the names of columns
    missing_level: bool = False  # CatBoost takes no missing category, so missing is a level

    @property
    def emits_nan(self) -> bool:
        """Whether a level that the training rows lack becomes a missing value."""
        return self.encode == "ordinal" and self.impute == "none"


@dataclass(frozen=True)
class Decision:
    """How scores become labels, in place of the estimator's own `predict`."""

    rule: str  # min_cost | threshold | tuned
    threshold: float | None = None
    goal: str | None = None  # for "tuned": cost | f1 | recall
    recall: float | None = None

    @property
    def uses_costs(self) -> bool:
        return self.rule == "min_cost" or self.goal == "cost"


@dataclass(frozen=True)
class EarlyStopping:
    """Boosting stops after `rounds` rounds without a gain on a held-out `fraction` of the training rows."""

    rounds: int = 20
    fraction: float = 0.15


@dataclass(frozen=True)
class Distribution:
    """A range that a search draws from, with both ends included."""

    kind: str  # one of DISTRIBUTIONS
    low: float
    high: float

    @property
    def is_integer(self) -> bool:
        return self.kind.endswith("randint")

    @property
    def is_log(self) -> bool:
        return self.kind.startswith("log")


@dataclass(frozen=True, eq=False)
class Search:
    """How a model's hyperparameters are chosen.

    Grid, random and race choose among the model's candidates. Under tpe those are only examples for the
    study's checks, with every listed value among them, and `candidate` makes the ones that are fitted.
    """

    method: str  # one of SEARCH_METHODS
    draws: int  # how many settings it tries in a training set
    is_auto: bool = False  # the space is a preset's, so it may be narrowed to suit the data
    # The rest are for tpe alone.
    space: Mapping[str, Distribution | list[Any]] = field(default_factory=dict)
    steps: tuple[Callable[[Any], Model], ...] = ()  # from values to a Model, then each change to it

    def candidate(self, values: Mapping[str, Any]) -> Model:
        """Return the checked and adapted model for one value of each key of the space, or an InputError."""
        build, *changes = self.steps
        model = build(values)
        for change in changes:
            model = change(model)
        return model

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the steps, which hold the study and its data: only its own process makes candidates."""
        return vars(self) | {"steps": ()}


@dataclass(frozen=True, eq=False)
class Model:
    """One model for one task. A tuned model lists its `candidates`, each a plain Model."""

    name: str
    estimator: Any
    preparation: Preparation = Preparation()
    candidates: tuple[Model, ...] = ()
    setting: dict[str, Any] = field(default_factory=dict)  # of a candidate: what sets it apart
    inner: Any = None  # the Scheme that tunes within a training set
    tuning_metric: Any = None  # the Metric that tunes, if it is not the one that ranks
    decision: Decision | None = None
    column_parameters: tuple[Any, ...] = ()  # each ColumnParameter of the estimator
    key: str = ""  # digest of everything above that can change a prediction
    calibration: str | None = None  # sigmoid | isotonic; it is in the key, and its candidates have it too
    labels: tuple[Any, ...] | None = None  # what the estimator calls each class, if not by its position
    seed_paths: tuple[str, ...] = ()  # the estimator's parameters that hold the study's seed, and use it
    search: Search | None = None  # set if it has candidates
    early_stopping: EarlyStopping | None = None  # it is in the key, and its candidates have their own

    @property
    def settings_tried(self) -> int:
        """How many settings of the hyperparameters it tries in a training set, at most."""
        return self.search.draws if self.search else max(1, len(self.candidates))

    def with_later_candidates(self, change: Callable[[Model], Model]) -> Model:
        """Return the model with `change` applied to each candidate that its search will propose."""
        if self.search is None or not self.search.steps:
            return self
        return replace(self, search=replace(self.search, steps=(*self.search.steps, change)))

    @property
    def is_tuned(self) -> bool:
        """Whether it needs inner splits: to choose among candidates, to calibrate or to tune a threshold."""
        return bool(self.candidates or self.calibration) or (
            self.decision is not None and self.decision.rule == "tuned"
        )

    @property
    def decides_by_cost(self) -> bool:
        return self.decision is not None and self.decision.uses_costs

    @property
    def estimators(self) -> list[Any]:
        """Its own estimator, and those of its candidates."""
        return [model.estimator for model in (self, *self.candidates)]
