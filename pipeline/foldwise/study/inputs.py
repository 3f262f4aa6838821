"""Settling the form in which a model gets a data set's inputs: frame, matrix, sparse matrix or kernel."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.data.dataset import Column, Dataset, Notice
from foldwise.errors import InputError
from foldwise.formatting import format_bytes
from foldwise.models.fingerprint import digest
from foldwise.models.frames import own_categories, plain_names
from foldwise.models.model import Model, Preparation
from foldwise.study.column_parameters import column_parameters
from foldwise.study.estimators import accepts, is_estimator, library_of, parameters, parts_by_prefix, parts_of
from foldwise.study.label_parameters import frozen_parts
from foldwise.study.missing_values import has_trees, imputes

MAX_DENSE_CELLS = 2**27  # cells of sparse data that are made dense for an estimator that needs it: 1 GB
# Beyond this many cells, 0.5 GB, indicators stay sparse. Below it they are dense, since some solvers and
# ties depend on the form.
MAX_INDICATOR_CELLS = 2**26
_LIBRARIES = ("sklearn", "lightgbm", "xgboost", "catboost", "interpret", "foldwise")
_UNSET = (None, "from_dtype")


def adapt_inputs(model: Model, dataset: Dataset, where: str) -> tuple[Model, dict[str, Any], list[Notice]]:
    """Return the model with its preparation for this data set, the parameters to set, and any notices."""
    preparation, estimator = model.preparation, model.estimator
    notices: list[Notice] = []
    columns = [dataset.columns[position] for position in preparation.features.positions(dataset.columns)]
    if accepts(estimator, "pairwise"):
        preparation = _for_kernel(preparation, dataset, where)
    elif preparation.encode == "none":
        preparation = replace(preparation, frame=_frame_for(estimator, dataset))
        preparation = _for_boosting(preparation, estimator, dataset, columns)
    if sparse.issparse(dataset.X):
        preparation, notices = _for_sparse_data(preparation, estimator, dataset, len(columns), where)
    elif preparation.encode in ("onehot", "k_minus_1"):
        preparation, notices = _for_indicators(preparation, estimator, dataset, columns, where)
    if preparation.impute == "none" and _fails_on_empty_column(estimator) and _has_nan(dataset):
        preparation = replace(preparation, zero_empty=True)
    adapted = model if preparation == model.preparation else replace(model, preparation=preparation)
    placed, found = column_parameters(adapted, dataset, where)
    if placed or preparation.sparse or (preparation.frame != "text" and any(c.levels for c in columns)):
        key = digest([model.key, "inputs", preparation.sparse])  # the key was made without the data
        adapted = replace(adapted, column_parameters=placed, key=key)
    changes = _category_parameters(adapted, columns)
    return adapted, changes, notices + found + _level_notices(adapted, changes, columns, where)


def _has_nan(dataset: Dataset, positions: Any = slice(None)) -> bool:
    X = dataset.X
    return bool(np.isnan(X.data if sparse.issparse(X) else X.sum(axis=0)[positions]).any())


def _fails_on_empty_column(estimator: Any) -> bool:
    names = (type(part).__name__ for part in parts_of(estimator))
    return any(name.startswith("HistGradientBoosting") for name in names) and not imputes(estimator)


def _for_kernel(preparation: Preparation, dataset: Dataset, where: str) -> Preparation:
    opening, width = f"{where} takes precomputed kernels or distances", len(dataset.columns)
    if width != dataset.rows or any(column.levels for column in dataset.columns):
        raise InputError(
            f"{opening}, with a numeric column for each row, and {dataset.name!r} has {dataset.rows:,} rows "
            f"and {width:,} inputs. Give the square matrix of all rows, or let the estimator compute it."
        )
    if preparation.scale != "none" or preparation.features:
        raise InputError(f"{opening}, which must stay as they are. Set scale: none, and choose no features.")
    return replace(preparation, impute="none", encode="onehot", pairwise=True)


def _frame_for(estimator: Any, dataset: Dataset) -> str:
    """A pipeline that picks columns encodes them itself, and often finds them by their being text."""
    pickers = [chosen for _, steps in parameters(estimator, "transformers") for *_, chosen in steps]
    if pickers or list(frozen_parts(estimator)):
        dtypes = [getattr(chosen, f"dtype_{way}", "") for chosen in pickers for way in ("include", "exclude")]
        return "categories" if dataset.frame is None and "categor" in repr(dtypes).lower() else "text"
    parts = [part for part in parts_of(estimator) if hasattr(part, "fit")]
    is_library = all(library_of(part) in _LIBRARIES for part in parts)
    return "inputs" if is_library and not any(hasattr(part, "steps") for part in parts) else "categories"


def _for_boosting(
    preparation: Preparation, estimator: Any, dataset: Dataset, columns: list[Column]
) -> Preparation:
    """Respell names and categories only where a library would refuse them, since parameters may use them."""
    libraries = {library_of(part) for part in _given_the_frame(estimator, preparation).values()}
    names = "".join(column.name for column in columns)
    refuses = False
    if "lightgbm" in libraries:
        spaced = {column.name.replace(" ", "_") for column in columns}
        refuses = len(spaced) < len(columns) or bool(set(names) & set('",:[]{}\n'))
    if "xgboost" in libraries:
        kinds = {own.categories.inferred_type for own in own_categories(dataset, preparation).values()}
        refuses |= bool(set(names) & set("[]<") or kinds - {"string", "integer"})
    missing_level = "catboost" in libraries and any(column.levels for column in columns)
    return replace(preparation, plain_names=refuses, missing_level=missing_level)


def _given_the_frame(estimator: Any, preparation: Preparation) -> dict[str, Any]:
    """Return the estimators that get the DataFrame's columns as they are, by their parameters' prefix."""
    parts = parts_by_prefix(estimator)
    parts = {prefix: part for prefix, part in parts.items() if is_estimator(part)}
    steps = [step for part in parts.values() for _, step in getattr(part, "steps", ())[:-1]]
    is_known = all(library_of(part) in (*_LIBRARIES, "imblearn") for part in parts.values())
    is_unchanged = is_known and all(hasattr(step, "fit_resample") for step in steps)
    return parts if is_unchanged and preparation.frame != "text" else {}


def _for_sparse_data(
    preparation: Preparation, estimator: Any, dataset: Dataset, width: int, where: str
) -> tuple[Preparation, list[Notice]]:
    if not accepts(estimator, "sparse"):
        if dataset.rows * width <= MAX_DENSE_CELLS:
            return replace(preparation, dense=True), []
        message = f"{where} may not take sparse data, and these are too large to make dense."
        return preparation, [Notice("warning", "sparse", message)]
    # scikit-learn's trees say that they take missing values, which holds for dense data only.
    unimputed = preparation.impute == "none" and preparation.encode != "none"
    if unimputed and has_trees(estimator) and not imputes(estimator) and _has_nan(dataset):
        message = f"{where} cannot handle missing values in sparse data, so they get the training medians."
        return replace(preparation, impute="median"), [Notice("note", "sparse", message)]
    return preparation, []


def _for_indicators(
    preparation: Preparation, estimator: Any, dataset: Dataset, columns: list[Column], where: str
) -> tuple[Preparation, list[Notice]]:
    width = sum(len(column.levels) or 1 for column in columns)
    if dataset.rows * width <= MAX_INDICATOR_CELLS or width < 4 * len(columns):
        return preparation, []
    numeric = [position for position, column in enumerate(dataset.columns) if column.kind == "numeric"]
    meets_nan = preparation.impute == "none" and has_trees(estimator) and _has_nan(dataset, numeric)
    if _takes_sparse_indicators(estimator) and not meets_nan:
        return replace(preparation, sparse=True), []
    widest = max(columns, key=lambda column: len(column.levels))
    message = (
        f"{where} needs dense inputs, and the {len(widest.levels):,} levels of {widest.name!r} make them "
        f"about {format_bytes(8 * dataset.rows * width)} in each worker. Give it encode: ordinal, or "
        f"features: {{drop: [{widest.name}]}}."
    )
    return preparation, [Notice("warning", "wide_indicators", message)]


def _takes_sparse_indicators(estimator: Any) -> bool:
    """XGBoost would take a 0 for a missing value, and a function in a pipeline claims to take anything."""
    kinds = [type(part) for part in parts_of(estimator)]
    misreads = any(k.__module__.startswith("xgboost") or k.__name__ == "FunctionTransformer" for k in kinds)
    return accepts(estimator, "sparse") and not misreads


def _category_parameters(model: Model, columns: list[Column]) -> dict[str, Any]:
    """Return the parameters that tell an estimator of the categories. Ordered levels count as numbers."""
    estimator, preparation = model.estimator, model.preparation
    if preparation.encode == "none" and preparation.frame != "text" and any(c.levels for c in columns):
        spelled = [column.name for column in columns]
        spelled = plain_names(spelled) if preparation.plain_names else spelled
        names = tuple(name for name, column in zip(spelled, columns, strict=True) if column.levels)
        return {path: True for path, value in parameters(estimator, "enable_categorical") if not value} | {
            f"{prefix}cat_features": names
            for prefix, part in _given_the_frame(estimator, preparation).items()
            if library_of(part) == "catboost" and not part.get_params().get("cat_features")
        }
    nominal = [i for i, column in enumerate(columns) if column.kind == "categorical" and not column.ordered]
    if preparation.encode != "ordinal" or not nominal or hasattr(estimator, "steps"):
        return {}
    given = parameters(estimator, "categorical_features")
    return {path: nominal for path, value in given if isinstance(value, str | None) and value in _UNSET}


def _level_notices(model: Model, changes: dict[str, Any], columns: list[Column], where: str) -> list[Notice]:
    """Warn of a column with more levels than histogram boosting has bins."""
    preparation = model.preparation
    is_ordinal = preparation.encode == "ordinal" and bool(changes)
    parts = (
        parts_of(model.estimator) if is_ordinal else _given_the_frame(model.estimator, preparation).values()
    )
    for part in parts:
        is_histogram = type(part).__name__.startswith("HistGradientBoosting")
        if is_histogram and isinstance(part.categorical_features, str):
            for column in columns:
                if len(column.levels) > part.max_bins and not (is_ordinal and column.ordered):
                    message = (
                        f"{where} fails on more than {part.max_bins} categories, and {column.name!r} has "
                        f"{len(column.levels):,}. Use lightgbm, xgboost or catboost, or give it "
                        f"features: {{drop: [{column.name}]}}."
                    )
                    return [Notice("warning", "many_categories", message)]
    return []
