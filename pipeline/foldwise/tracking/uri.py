"""Where the tracking store is, and how to name it without revealing a password or token."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from foldwise import paths
from foldwise.errors import InputError
from foldwise.formatting import redact, shell_command

DEFAULT_EXPERIMENT = "foldwise"

_SQLITE = re.compile(r"sqlite(?:\+\w+)?:///([^?]*)")
_DATABASE_SCHEMES = ("postgresql", "mysql", "mssql")
_SECRET_VARIABLES = ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN", "DATABRICKS_TOKEN", "PGPASSWORD")
_MIN_SECRET_LENGTH = 4  # masking every "a" of a message would reveal that the secret is "a"


@dataclass(frozen=True)
class TrackingUri:
    """The location of a tracking store. `str()` gives a form that is safe to print."""

    raw: str = field(repr=False)  # may hold a password or token
    file: Path | None = None  # of a SQLite store

    def __str__(self) -> str:
        return str(self.file) if self.file else redact(self.without_login)

    @property
    def is_server(self) -> bool:
        """Whether the store is an MLflow server."""
        return self.raw.startswith(("http://", "https://"))

    @property
    def is_database(self) -> bool:
        """Whether the store is a SQLite file or a database, with no MLflow server in between."""
        return self.file is not None or self.raw.startswith(_DATABASE_SCHEMES)

    @property
    def login(self) -> str:
        """The `user:password` before the host, or "". The password may hold an unescaped `@` or `/`."""
        if self.file or self.raw.startswith(("/", "file:")):
            return ""
        after_scheme = self.raw.partition("://")[2]
        return re.split(r"\?[\w.-]+=", after_scheme)[0].rpartition("@")[0]

    @property
    def without_login(self) -> str:
        """The URI with its `user:password@` removed."""
        return self.raw.replace(f"{self.login}@", "", 1) if self.login else self.raw

    def redact_uris(self, text: str) -> str:
        """Return `text` with the secrets of every URI in it masked, even if this one's are not escaped."""
        return redact(text.replace(f"://{self.login}@", "://***@") if self.login else text)

    def redact_secrets(self, message: str) -> str:
        """Return `message` with the password or token masked wherever it occurs, in a URI or alone."""
        user, _, password = self.login.partition(":")
        own = password or (user if self.is_server else "")
        secrets = [self.login if password else "", own, unquote(own), *re.split("[@/]", own)]
        secrets += [os.environ.get(name, "") for name in _SECRET_VARIABLES]
        for secret in secrets:
            if len(secret) >= _MIN_SECRET_LENGTH:
                message = message.replace(secret, "***")
        return redact(message)

    def command(self, *words: str, experiment: str | None = None) -> str:
        """Return the command line `foldwise WORDS` for this store, to be given in the working folder."""
        settings = []
        if self != resolve_uri(None):
            settings.append(f"tracking.uri={self.raw if self.file else self.redact_uris(self.raw)}")
        if experiment not in (None, resolve_experiment(None)):
            settings.append(f"tracking.experiment={experiment}")
        return shell_command(["foldwise", *words, *settings])


def resolve_uri(given: str | None) -> TrackingUri:
    """Return the store that `given` names, else MLFLOW_TRACKING_URI's, else the one in the outputs folder."""
    text = (given or os.environ.get("MLFLOW_TRACKING_URI") or "").strip()
    if not text:
        return _of_file(paths.outputs() / "mlflow.db")
    if text.startswith("sqlite"):
        match = _SQLITE.match(text)
        if match and match[1] not in ("", ":memory:"):
            return _of_file(Path(unquote(match[1])))
        if ":" in text:
            raise InputError(
                f"tracking.uri: {redact(text)!r} does not name a file. Write sqlite:///path/to/mlflow.db."
            )
    if "://" not in text and text.endswith((".db", ".sqlite", ".sqlite3")):
        return _of_file(Path(text))
    if re.fullmatch(r"[\w.-]+:\d+/?", text):
        raise InputError(f"tracking.uri: {text!r} has no scheme. For a server, write http://{text}.")
    return TrackingUri(text)


def resolve_experiment(given: str | None) -> str:
    """Return the experiment that `given` names, else MLFLOW_EXPERIMENT_NAME's, else the default."""
    return str(given or os.environ.get("MLFLOW_EXPERIMENT_NAME", "").strip() or DEFAULT_EXPERIMENT)


def sqlite_uri(file: Path) -> str:
    """Return the URI of a SQLite file. Unescaped, a `?` or `%20` in the path would name another file."""
    return "sqlite:///" + quote(file.as_posix(), safe="/:")


def _of_file(file: Path) -> TrackingUri:
    file = file.expanduser().resolve()
    return TrackingUri(sqlite_uri(file), file)
