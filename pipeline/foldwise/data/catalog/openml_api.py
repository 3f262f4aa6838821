"""OpenML's API. Every sound reply is kept, so that nothing is asked twice and a study can run offline.

The registry imports this module for suites, so it imports nothing heavy.
"""

from __future__ import annotations

import gzip
import json
import os
import re
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit
from xml.etree import ElementTree

from foldwise.data.catalog.download import (
    DownloadError,
    HostUnreachable,
    Unavailable,
    download,
    download_folder,
)
from foldwise.errors import InputError
from foldwise.formatting import printable, redact
from foldwise.limits import Limits
from foldwise.outfolder import replace_file

DEFAULT_URL = "https://www.openml.org/api/v1"
Parsed = TypeVar("Parsed")


class NotFetched(Unavailable):
    """OpenML did not deliver something. `status` is that of its reply, if there was one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class OpenML:
    """The server that FOLDWISE_OPENML_URL names, and the cache of its replies."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._unreachable: dict[str, HostUnreachable] = {}  # by host, so that a suite finds an outage once

    @property
    def base(self) -> str:
        """The API's address, without the format that calls start with."""
        given = (os.environ.get("FOLDWISE_OPENML_URL") or DEFAULT_URL).rstrip("/")
        if not re.match(r"https?://[\w\[]", given):
            raise InputError(f"FOLDWISE_OPENML_URL is {redact(given)!r}. Give an address like {DEFAULT_URL}.")
        return re.sub("/(xml|json)$", "", given if urlsplit(given).path else f"{given}/api/v1")

    def ask(self, call: str, root: str, where: str) -> dict[str, Any]:
        """Return the element `root` of the reply to a call such as "task/3"."""
        first, second = self._addresses(call)
        if self.has_file(second):
            first = second
        try:
            return self.file(first, lambda content: _parse_reply(content, root), where)
        except NotFetched as error:
            if error.status != 404:  # a mirror may hold one format only
                raise
        return self.file(second, lambda content: _parse_reply(content, root), where)

    def has_reply(self, call: str) -> bool:
        """Return whether `ask` needs no network for this call."""
        return any(map(self.has_file, self._addresses(call)))

    def has_file(self, url: str) -> bool:
        """Return whether `file` needs no network for this address."""
        return self._cache_path(url).is_file()

    def file(self, url: str, parse: Callable[[bytes], Parsed], where: str) -> Parsed:
        """Return what `parse` makes of the file. One that it refuses with a ValueError is not kept."""
        path = self._cache_path(url)
        with suppress(FileNotFoundError, gzip.BadGzipFile, EOFError, zlib.error, ValueError):
            return parse(gzip.decompress(path.read_bytes()))
        content = self._download(url, where)
        try:
            parsed = parse(content)
        except ValueError as error:
            cause = "it is a web page" if re.match(rb"\s*<(!doctype )?html", content, re.I) else error
            raise NotFetched(
                f"{where}: what {redact(url)} sent cannot be used: {printable(str(cause)).rstrip('.')}. "
                "Try again later."
            ) from None
        replace_file(path, gzip.compress(content, compresslevel=1))
        return parsed

    def suite(self, name: str) -> list[str]:
        """Return the ids of the tasks of a suite, given its id or alias."""
        where = f"OpenML suite {name}"
        tasks = self.ask(f"study/{name}", "study", where).get("tasks") or {}
        if not (ids := repeated(tasks.get("task_id"))):
            raise InputError(f"{where} lists no tasks. Check its id.")
        return list(dict.fromkeys(map(str, ids)))

    def _addresses(self, call: str) -> list[str]:
        # Data sets are asked for as scikit-learn asks, and kept as it keeps them, so its cache serves too.
        formats = ("json", "xml") if call.startswith("data/") else ("xml", "json")
        return [f"{self.base}/{kind}/{call}" for kind in formats]

    def _cache_path(self, url: str) -> Path:
        """Each server has a folder of its own, since an id means something else on the test server."""
        host = re.sub(r"^(www|api)\.", "", urlsplit(self.base).hostname or "")
        parts = [re.sub(r"[^\w.+%()-]", "_", part) for part in (host, *urlsplit(url).path.split("/"))]
        name = "/".join(part[:200] for part in parts if part.strip("."))
        return download_folder() / "openml" / f"{name}.gz"

    def _download(self, url: str, where: str) -> bytes:
        host = urlsplit(url).netloc
        try:
            if host in self._unreachable:
                raise self._unreachable[host]
            with tempfile.TemporaryDirectory(prefix="foldwise-") as scratch:
                label = f"{where} ({urlsplit(url).path.strip('/')})"
                return download(url, Path(scratch, "reply"), None, label, self.limits).read_bytes()
        except HostUnreachable as error:
            self._unreachable[host] = error
            raise NotFetched(
                f"{where}: cannot reach OpenML ({error}). Try again, or run `foldwise datasets fetch` "
                f"elsewhere and copy that download cache to {download_folder()}."
            ) from None
        except DownloadError as error:
            # 412 is OpenML's status for every refusal, and the reply gives the reason.
            said = f' ("{_reason(error.reply)}")' if error.status == 412 else ""
            advice = "Check the id, or try again later." if error.status in (404, 412) else "Try again later."
            raise NotFetched(f"{where}: {error}{said} for {redact(url)}. {advice}", error.status) from None


def repeated(value: Any) -> list[Any]:
    """Return an element that may occur any number of times as a list. OpenML writes a single one bare."""
    return value if isinstance(value, list) else [value] if value else []


def _parse_reply(content: bytes, root: str) -> dict[str, Any]:
    try:
        if content.lstrip().startswith(b"{"):
            reply = json.loads(content)
        else:
            reply = _as_json([ElementTree.fromstring(content.strip())])
    except (ElementTree.ParseError, RecursionError) as error:
        raise ValueError(error) from None
    if not isinstance(reply.get(root), dict):
        raise ValueError(f"it has no {root}")
    return reply[root]


def _as_json(elements: list[ElementTree.Element]) -> dict[str, Any]:
    """Return XML elements as the API's JSON has them: by name, and in a list where a name recurs."""
    found: dict[str, list[Any]] = {}
    for element in elements:
        value: Any = _as_json(list(element)) if len(element) else (element.text or "").strip()
        if element.attrib:
            value = element.attrib | (value if isinstance(value, dict) else {"value": value})
        found.setdefault(element.tag.rpartition("}")[2], []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()}


def _reason(reply: bytes) -> str:
    """Return the message of an error's reply, which is XML, JSON or plain text."""
    try:
        text = str(_parse_reply(reply, "error").get("message"))
    except ValueError:
        text = re.sub("<[^<>]*>", " ", reply.decode(errors="replace"))
    return printable(" ".join(text.split())[:200])
