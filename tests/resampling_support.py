import numpy as np

from foldwise.data.dataset import Column, Dataset, RowData
from foldwise.resampling.draw import outer_splits, resolve
from foldwise.resampling.schemes import SCHEMES, parse_resampling

DRAWN = sorted(set(SCHEMES) - {"predefined"})


def dataset_of(y, X=None, name="toy", **fields):
    """Integer targets are classes named a, b, c, ...; floats make a regression."""
    y = np.asarray(y)
    X = np.zeros((len(y), 1)) if X is None else X
    columns = tuple(Column(f"x{i}") for i in range(X.shape[1]))
    per_row = {key: fields.pop(key, None) for key in ("groups", "time")}
    rows = RowData(y, **{key: np.asarray(given) for key, given in per_row.items() if given is not None})
    if y.dtype.kind == "f":
        return Dataset(name, "regression", X, rows, columns, **fields)
    return Dataset(
        name, "classification", X, rows, columns, classes=tuple("abcdefgh"[: y.max() + 1]), **fields
    )


def mixed(*sizes):
    """That many rows of each class, in a fixed random order."""
    return np.random.RandomState(0).permutation(np.repeat(np.arange(len(sizes)), sizes))


def patients():
    """60 patients of four near-identical rows, with labels that mean nothing."""
    random = np.random.RandomState(1)
    groups = random.permutation(np.repeat(np.arange(60), 4))
    X = random.normal(size=(60, 5))[groups] + random.normal(scale=0.01, size=(240, 5))
    return dataset_of(mixed(30, 30)[groups], X, groups=groups)


def resolved(dataset, name, **settings):
    return resolve(parse_resampling({"name": name, **settings}, "resampling"), dataset)[0]


def description_of(dataset, name, **settings):
    return resolve(parse_resampling({"name": name, **settings}, "resampling"), dataset)[1]


def splits_of(dataset, name, seed=0, **settings):
    return outer_splits(resolved(dataset, name, **settings), dataset, seed)


def outer(splits):
    return [split for split in splits if split.role == "outer"]
