"""Data sets on OpenML, through scikit-learn's fetcher."""

from __future__ import annotations

import socket
import warnings
from collections.abc import Mapping
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.build import build_dataset
from foldwise.data.catalog.download import download_folder
from foldwise.data.dataset import Dataset, Notice
from foldwise.data.table import RawTable, table_from_frame
from foldwise.errors import InputError
from foldwise.formatting import printable
from foldwise.limits import Limits

_SILENT_SECONDS = 20


def load_openml(number: int, settings: Mapping[str, Any], limits: Limits) -> Dataset:
    """Fetch a data set by its id. `settings` are the keys of an entry that say what the columns are for."""
    where = f"OpenML data set {number}"
    bunch = _fetch(number, where)
    details = bunch.details
    target = settings.get("target") or _default_target(details, list(bunch.feature_names), where)
    if sparse.issparse(bunch.data):
        table = _sparse_table(bunch, str(target), where)
    else:
        table = table_from_frame(bunch.data, where)
    dataset = build_dataset({**settings, "target": target}, table, limits=limits)
    about = {
        "source": bunch.url,
        "description": f"{details['name']}, version {details['version']}",
        "credit": ", ".join(map(str, np.atleast_1d(details.get("creator", [])))),
        "licence": details.get("licence"),
    }
    about = {key: text for key, text in about.items() if text} | dataset.about
    return replace(dataset, about=about, notices=(*_notices(details), *dataset.notices))


def is_cached(number: int) -> bool:
    """Return whether the data set can be loaded without the network."""
    return _marker(number).exists()


def _marker(number: int) -> Path:
    """Return the file that records a fetch. scikit-learn cannot say what its cache holds without fetching."""
    return download_folder() / "openml" / f"{number}.fetched"


def _fetch(number: int, where: str) -> Any:
    from sklearn.datasets import fetch_openml

    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_SILENT_SECONDS)  # the fetcher has no time-out of its own
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # its retries; what it says of the data is in `_notices`
            # Its faster parser fails under pandas 3.1 on nominal columns whose levels are numbers.
            bunch = fetch_openml(
                data_id=number, data_home=download_folder(), target_column=None, parser="liac-arff"
            )
    except Exception as error:  # a server's answer can break the fetcher's parsers in many ways
        raise InputError(f"{where}: {_explain(error)}") from None
    finally:
        socket.setdefaulttimeout(before)
    if not is_cached(number):
        _marker(number).touch()
    return bunch


def _explain(error: Exception) -> str:
    if isinstance(error, HTTPError):
        error.close()
        return f"the server answered {error.code}. Check the id, or try again later."
    if isinstance(error, URLError | TimeoutError | ConnectionError | HTTPException):
        return (
            "cannot reach OpenML: is this machine offline? Try again, or run `foldwise datasets fetch` "
            f"elsewhere and copy that download cache to {download_folder()}."
        )
    if isinstance(error, OSError) and error.filename:
        return f"cannot write to {error.filename}. Set FOLDWISE_DOWNLOADS to a folder that you can write to."
    return f"{printable(str(error)).rstrip('.')}. Check the id, or download its file and give the path."


def _default_target(details: Mapping[str, Any], columns: list[str], where: str) -> str:
    target = details.get("default_target_attribute")
    if target not in columns:
        found = f"several targets ({target})" if target else "no default target"
        raise InputError(f"{where} has {found}. Name the column to predict, with target=COLUMN.")
    return str(target)


def _sparse_table(bunch: Any, target: str, where: str) -> RawTable:
    """Return sparse data as a table, with the levels of nominal columns restored.

    The fetcher numbers the levels, which is harmless only for an input with two.
    """
    matrix, names = sparse.csr_matrix(bunch.data), list(bunch.feature_names)
    nominal = {
        name: levels
        for name, levels in bunch.categories.items()
        if len(levels) > 2 or name.casefold() == target.casefold()
    }
    frame = pd.DataFrame(index=range(matrix.shape[0]))
    for name, levels in nominal.items():
        codes = np.nan_to_num(matrix[:, [names.index(name)]].toarray().ravel(), nan=-1)
        frame[name] = pd.Categorical.from_codes(codes.astype(int), levels)
    kept = [j for j, name in enumerate(names) if name not in nominal]
    table = table_from_frame(frame, where)
    return replace(table, matrix=matrix[:, kept], matrix_names=tuple(names[j] for j in kept))


def _notices(details: Mapping[str, Any]) -> list[Notice]:
    messages = [
        f"OpenML says of these data: {details[key]}" for key in ("error", "warning") if key in details
    ]
    if details["status"] != "active":
        messages.append(f"OpenML marks these data as {details['status']}. Look for a newer version.")
    return [Notice("warning", "openml", message) for message in messages]
