"""Finding a file by name and checksum: under FOLDWISE_DATA, in the download cache, or at its address.

pooch does the downloading: it retries, verifies the checksum, and moves only a whole file into the cache.
"""

from __future__ import annotations

import hashlib
import io
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from platformdirs import user_cache_path

from foldwise.errors import InputError, check_keys
from foldwise.formatting import printable, redact
from foldwise.limits import Limits

_RETRIES = 2
_TIMEOUTS = (4, 30)  # seconds to connect, and seconds of silence once connected


class Unavailable(InputError):
    """A data set that cannot be had, which a suite goes on without."""


@dataclass(frozen=True)
class RemoteFile:
    """A file that is known by its address and its checksum."""

    url: str
    sha256: str
    mirrors: tuple[RemoteFile, ...] = ()  # other copies of the same table, tried in turn

    @property
    def name(self) -> str:
        """The last part of the address, made safe to use as a file name."""
        name = re.split(r"[/\\]", unquote(urlsplit(self.url).path))[-1]
        return re.sub(r'[\x00-\x1f:*?"<>|]', "_", name) if name.strip(".") else "download"

    @property
    def copies(self) -> tuple[RemoteFile, ...]:
        """This file, then its mirrors."""
        return (self, *self.mirrors)


def remote_files(entry: Mapping[str, Any], prefix: str = "") -> list[RemoteFile]:
    """Return the files of an entry's `url` and `sha256`; with the prefix "test_", those of its test set."""
    where = f"Data set {entry['name']!r}" if "name" in entry else "A data set entry"
    urls, sums = (listed_values(entry.get(prefix + key)) for key in ("url", "sha256"))
    if len(urls) != len(sums):
        raise InputError(
            f"{where}: each {prefix}url needs one {prefix}sha256, but there are {len(urls)} and {len(sums)}. "
            "`sha256sum FILE` prints the checksum of a file."
        )
    mirrors = (
        () if prefix else tuple(_mirror(mirror, where) for mirror in listed_values(entry.get("mirrors")))
    )
    if mirrors and len(urls) != 1:
        raise InputError(f"{where}: `mirrors` goes with a single url. Remove it.")
    return [_remote_file(url, sha256, where, mirrors) for url, sha256 in zip(urls, sums, strict=True)]


def listed_values(value: Any) -> list[Any]:
    """Return the value of an entry's key that takes one item or a list of them, as a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _mirror(mirror: Any, where: str) -> RemoteFile:
    if not isinstance(mirror, Mapping):
        raise InputError(f"{where}: write each of its mirrors as {{url: ..., sha256: ...}}.")
    check_keys(mirror, ("url", "sha256"), f"{where}, mirrors")
    return _remote_file(mirror.get("url"), mirror.get("sha256"), where)


def _remote_file(url: object, sha256: object, where: str, mirrors: tuple[RemoteFile, ...] = ()) -> RemoteFile:
    try:
        parts = urlsplit(str(url))
        is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        raise InputError(
            f"{where}: {redact(str(url))!r} is not an http or https address. "
            "For a file on this machine, use `path`."
        )
    if not re.fullmatch("[0-9a-fA-F]{64}", str(sha256)):
        raise InputError(
            f"{where}: {sha256!r} is not a SHA-256 checksum. Give the 64 characters that `sha256sum FILE` "
            "prints, in quotes if they look like a number."
        )
    return RemoteFile(str(url), str(sha256).lower(), mirrors)


# Files on this machine


def download_folder() -> Path:
    """Return the download cache: FOLDWISE_DOWNLOADS, or a folder in the user's cache."""
    chosen = os.environ.get("FOLDWISE_DOWNLOADS")
    return Path(chosen).expanduser() if chosen else user_cache_path("foldwise", appauthor=False) / "downloads"


def _data_folder() -> Path | None:
    chosen = os.environ.get("FOLDWISE_DATA")
    return Path(chosen).expanduser() if chosen else None


def where_to_put() -> str:
    """Return the end of a sentence that says where files are looked for."""
    folder = _data_folder()
    if folder is None:
        return f"in {download_folder()}, or in a folder that FOLDWISE_DATA names"
    missing = "" if folder.is_dir() else ", which is not a folder yet"
    return f"in {download_folder()}, or anywhere under {folder} (FOLDWISE_DATA{missing})"


def files_named(names: Collection[str]) -> dict[str, list[Path]]:
    """Return the files with these names at any depth: those under FOLDWISE_DATA, then those in the cache."""
    found: dict[str, list[Path]] = {name: [] for name in names}
    visited = set()
    for root in (_data_folder(), download_folder()):
        for folder, subfolders, files in os.walk(root, followlinks=True) if root and found else ():
            real = os.path.realpath(folder)
            if real in visited:  # a link may lead in a circle
                subfolders.clear()
                continue
            visited.add(real)
            subfolders.sort()
            for name in found.keys() & files:
                found[name].append(Path(folder, name).absolute())
    return found


def find_local(files: Iterable[RemoteFile]) -> dict[RemoteFile, Path]:
    """Return the paths of those `files` that are on this machine, with the right name and checksum."""
    files = list(dict.fromkeys(files))
    candidates = files_named({copy.name for file in files for copy in file.copies})
    found = {}
    for file in files:
        verified = (
            path for copy in file.copies for path in candidates[copy.name] if _sha256(path) == copy.sha256
        )
        if path := next(verified, None):
            found[file] = path
    return found


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""


# Downloading


class DownloadError(Exception):
    """A copy could not be downloaded. Unlike InputError it is not a ValueError, which pooch would retry."""

    def __init__(self, reason: str, status: int | None = None, reply: bytes = b"") -> None:
        super().__init__(reason)
        self.status, self.reply = status, reply  # of the server's answer, if it gave one


class HostUnreachable(DownloadError):
    """No file can be had from this host."""


def fetch(files: Sequence[RemoteFile], where: str, limits: Limits | None = None) -> list[Path]:
    """Return the paths of `files`, downloading those that are not here. One error lists all that failed."""
    paths = find_local(files)
    unreachable: dict[str, str] = {}  # the reason by host, so that being offline is found out once
    problems = []
    for file in dict.fromkeys(file for file in files if file not in paths):
        lines = []
        for copy in file.copies:
            host = urlsplit(copy.url).netloc
            if (reason := unreachable.get(host)) is None:
                try:
                    path = download_folder() / copy.sha256[:16] / copy.name
                    paths[file] = download(copy.url, path, copy.sha256, copy.name, limits or Limits())
                    break
                except HostUnreachable as error:
                    reason = unreachable[host] = str(error)
                except DownloadError as error:
                    reason = str(error)
            lines += [f"  {redact(copy.url)}", f"    sha256 {copy.sha256}", f"    {reason}"]
        else:
            others = files_named([file.name])[file.name]
            problems += [*lines, *(f"    {path} has that name, but another checksum" for path in others)]
    if problems:
        advice = f"Get each file by other means and put it, under the same name, {where_to_put()}."
        raise InputError("\n".join([f"{where}: the download failed.", *problems, advice]))
    return [paths[file] for file in files]


def download(url: str, path: Path, sha256: str | None, label: str, limits: Limits) -> Path:
    """Download a file to `path`, trying again after a fault that may pass, or raise a DownloadError."""
    import pooch
    from requests import RequestException

    def downloader(url: str, temporary: str, cache: Any) -> None:
        os.unlink(temporary)  # only its owner could read that one, and users may share a cache
        with _BoundedFile(temporary, limits.decompressed_mb) as stream:
            get = pooch.HTTPDownloader(progressbar=bar, chunk_size=1 << 16, timeout=_TIMEOUTS)
            try:
                get(url, stream, cache)
            except OSError as error:
                if _another_attempt_is_futile(error):
                    raise _explain(error) from None
                raise

    cache = pooch.create(
        path.parent,
        base_url="",
        registry={path.name: sha256},
        urls={path.name: url},
        retry_if_failed=_RETRIES,
    )
    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True  # it prints the address, with any password in it
    try:
        with _progress_bar(label) as bar:
            return Path(cache.fetch(path.name, downloader=downloader))
    except (RequestException, ValueError) as error:
        raise _explain(error) from None
    except OSError as error:
        raise InputError(
            f"Cannot write to the download cache {download_folder()}: {error.strerror or 'no permission'}. "
            "Set FOLDWISE_DOWNLOADS to a folder that you can write to."
        ) from None
    finally:
        logger.disabled = was_disabled


def _another_attempt_is_futile(error: OSError) -> bool:
    from requests import HTTPError, RequestException

    if not isinstance(error, RequestException):
        return error.errno is None  # not the disk's fault but a setting's, such as a missing CA bundle
    if isinstance(error, HTTPError) and error.response is not None:
        return error.response.status_code < 500 and error.response.status_code not in (408, 429)
    return isinstance(_explain(error), HostUnreachable)


def _explain(error: Exception) -> DownloadError:
    """Return the error of an attempt in plain words."""
    from requests import exceptions
    from urllib3.exceptions import MaxRetryError

    if isinstance(error, exceptions.HTTPError) and (response := error.response) is not None:
        reason, reply = f"the server answered {response.status_code} {response.reason}", b""
        with suppress(OSError):
            reply = next(response.iter_content(4096), b"")
        return DownloadError(printable(reason), response.status_code, reply)
    if isinstance(error, exceptions.SSLError):
        return HostUnreachable("no secure connection: the server's certificate may not be trusted")
    if isinstance(error, exceptions.ConnectionError) and isinstance(error.args[0], MaxRetryError):
        return HostUnreachable("cannot connect: is this machine offline?")
    if isinstance(error, exceptions.ReadTimeout):
        return HostUnreachable(f"no answer within {_TIMEOUTS[1]} seconds")
    if isinstance(error, exceptions.ConnectionError | exceptions.ChunkedEncodingError):
        return DownloadError("the connection was cut before the end of the file")
    if mismatch := re.search(r"known hash: .* but got ([0-9a-f]{64})", str(error)):
        return DownloadError(f"wrong checksum: the server sent {mismatch[1]}")
    return DownloadError(printable(redact(str(error))))


class _BoundedFile(io.BufferedWriter):
    """A file that stops an endless download before it fills the disk."""

    def __init__(self, path: str, megabytes: int) -> None:
        super().__init__(io.FileIO(path, "x"))
        self.megabytes = megabytes

    def write(self, chunk: Any, /) -> int:
        """Write `chunk`, unless that would pass the limit."""
        if self.tell() + len(chunk) > self.megabytes * 2**20:
            raise DownloadError(
                f"larger than {self.megabytes:,} MB: raise limits.decompressed_mb to go ahead"
            )
        return super().write(chunk)


class _ProgressBar:
    """The interface that pooch asks of a progress bar, drawn by rich. pooch's own would need tqdm."""

    def __init__(self, progress: Any, label: str) -> None:
        self.progress, self.task, self.total = progress, progress.add_task(label, total=None), 0

    def update(self, size: int) -> None:
        """Advance by `size` bytes. pooch sets `total` first."""
        self.progress.update(self.task, advance=size, total=self.total or None)

    def reset(self) -> None:
        """Go back to zero bytes."""
        self.progress.update(self.task, completed=0)

    def close(self) -> None:
        """Draw the final state."""
        self.progress.refresh()


@contextmanager
def _progress_bar(name: str) -> Iterator[_ProgressBar | None]:
    """Show a bar in a terminal or a notebook; elsewhere, print one line."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    label = f"Downloading {printable(name)}"
    if not (console.is_terminal or console.is_jupyter):
        print(label, file=console.file, flush=True)
        yield None
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn()
    with Progress(*columns, TimeRemainingColumn(), console=console, transient=True) as progress:
        yield _ProgressBar(progress, label)
