"""Start MLflow's UI on this machine, and print a link to a study's runs.

usage: foldwise ui [DIR] [port=5000] [tracking.uri=URI] [tracking.experiment=NAME]

  DIR                  a results folder; by default, the latest study in the store
  port                 by default 5000, or a free port if that is taken; 0 for any free port
  tracking.uri         by default MLFLOW_TRACKING_URI, else outputs/mlflow.db
  tracking.experiment  look in this experiment only

Ctrl-C stops it. If the store is an MLflow server, which has its own UI, only the link is printed.
"""

from __future__ import annotations

from foldwise.cli.arguments import parse_arguments
from foldwise.errors import InputError
from foldwise.results.stored import load_results
from foldwise.terminal.console import say
from foldwise.tracking.planning import study_key
from foldwise.tracking.ui import find_study_page, serve
from foldwise.tracking.uri import resolve_uri

_SETTINGS = {"port": int, "tracking.uri": str, "tracking.experiment": str}
_KEEP_COLUMNS = (
    'To keep the score columns after Back or a reload, press "Override saved view" above the table. '
    "If they are gone, open this link again."
)


def main(arguments: list[str]) -> int:
    """Run the command, and return its exit status."""
    folders, settings = parse_arguments(arguments, _SETTINGS, "ui")
    if len(folders) > 1:
        raise InputError(f"foldwise ui: give one results folder or none, not {len(folders)}.")
    uri, experiment = resolve_uri(settings.get("tracking.uri")), settings.get("tracking.experiment")
    if not (uri.is_server or uri.is_database):
        raise InputError(f"foldwise ui: {uri} is neither a database nor an http address. Use its own UI.")
    page = find_study_page(uri, experiment, study_key(load_results(folders[0])) if folders else None)
    if folders and page is None:
        command = uri.command("sync", folders[0], experiment=experiment)
        raise InputError(f"foldwise ui: {folders[0]} is not in {uri}. Deliver it with: {command}")
    if uri.is_server:
        _print_link(str(uri), page)
        return 0
    say(f"Starting MLflow's UI on {uri}. Ctrl-C stops it.")
    with serve(uri, settings.get("port")) as server:
        try:
            _print_link(server.url, page)
            if page:
                say(_KEEP_COLUMNS)
            status = server.process.wait()
        except KeyboardInterrupt:
            return 130
    say(f"MLflow's UI stopped (exit status {status}).", errors=True)
    return 1 if status else 0


def _print_link(server: str, page: str | None) -> None:
    if page is None:
        say("No study of foldwise was found there.")
    # `say` would mistake the view's key for a secret, and mask it.
    print(server.rstrip("/") + (page or ""), flush=True)
