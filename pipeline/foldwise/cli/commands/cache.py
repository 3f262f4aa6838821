"""Show the size of the cache of fits, or prune it.

Usage:
  foldwise cache                   its place and size
  foldwise cache prune             remove what has not been used for 30 days
  foldwise cache prune days=7      ... for 7 days
  foldwise cache prune mb=500      remove the longest unused until 500 MB are left
  foldwise cache clear             remove everything

cache=FOLDER names another cache than outputs/cache. Results folders do not depend on the cache.
"""

from __future__ import annotations

from pathlib import Path

from foldwise import paths
from foldwise.cli.arguments import parse_arguments
from foldwise.engine.cache import CacheFile, cache_files, prune
from foldwise.errors import InputError, check_choice
from foldwise.formatting import count, format_bytes
from foldwise.terminal.console import say

DEFAULT_DAYS = 30


def main(arguments: list[str]) -> int:
    """Show or prune the cache, and return the exit status."""
    words, settings = parse_arguments(arguments, {"days": float, "mb": float, "cache": Path}, "cache")
    folder, action = settings.pop("cache", paths.cache()), " ".join(words)
    if action:
        check_choice(action, ("prune", "clear"), "foldwise cache")
    if settings and (action != "prune" or min(settings.values()) < 0):
        raise InputError("days= and mb= take numbers from 0 up, as in: foldwise cache prune days=7")
    if action:
        days = 0 if action == "clear" else settings.get("days", None if settings else DEFAULT_DAYS)
        try:
            removed = prune(folder, days, settings["mb"] * 1e6 if "mb" in settings else None)
        except OSError as error:
            raise InputError(f"Cannot prune {folder}: {error.strerror}. Check its permissions.") from None
        say(f"Removed {_size(removed)}.")
    say(f"{folder}: {_size(cache_files(folder))}.")
    return 0


def _size(files: list[CacheFile]) -> str:
    return f"{format_bytes(sum(file.size for file in files))} in {count(len(files), 'file')}"
