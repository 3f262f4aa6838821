"""foldwise as a Hydra application: Hydra's flags, its completion and its errors."""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import hydra
from hydra._internal.utils import get_args_parser
from hydra.core.config_store import ConfigStore
from hydra.errors import ConfigCompositionException, HydraException, OverrideParseException
from omegaconf.errors import OmegaConfBaseException

from foldwise.cli import without_garbage_collection
from foldwise.config.interpolation import escaped, explain
from foldwise.data.catalog.registry import load_registry
from foldwise.errors import InputError
from foldwise.formatting import shell_command
from foldwise.paths import CONF
from foldwise.tracking.logger_process import EarlyLogger


def run_app(arguments: Sequence[str], plan_only: bool = False, logger: EarlyLogger | None = None) -> int:
    """Run or plan the studies that the arguments ask for, and return the exit status."""
    with _hydra_environment():
        flags, words, parsed = _parse_flags(arguments)
        if parsed.shell_completion:
            _complete(flags, words)
            return 0
        with without_garbage_collection():
            from foldwise.cli.request import read_request
            from foldwise.cli.session import Session

        request = read_request(words, Path(parsed.config_dir) if parsed.config_dir else None)
        _store_datasets(request.registry_file, request.dataset_options)
        session = Session(request, shell_command(["foldwise", *arguments]), plan_only, logger)
        with tempfile.TemporaryDirectory(prefix="foldwise-") as scratch, session:
            sweep_dir = (
                [] if parsed.cfg else session.prepare_sweep(scratch, parsed.multirun or request.multirun)
            )
            try:
                _run_hydra([*flags, *sweep_dir, *request.overrides], session.task_function())
            except ConfigCompositionException:
                # Only Hydra knows its mode, which a study file may set, so this is not checked beforehand.
                if request.sweeps and not parsed.multirun:
                    raise _needs_multirun(request.sweeps[0]) from None
                raise
            return session.finish()


def _run_hydra(arguments: Sequence[str], task: Callable[[Any], Any]) -> None:
    sys.argv = [sys.argv[0], *arguments]
    application: Any = hydra.main(config_path=str(CONF), config_name="config", version_base="1.3")
    application(task)()


def _parse_flags(arguments: Sequence[str]) -> tuple[list[str], list[str], argparse.Namespace]:
    """Return Hydra's flags, the other words, and the parsed flags. This lets `-m` stand anywhere."""

    def refuse(message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. Settings are key=value; see foldwise --help.")

    parser: Any = get_args_parser()
    parser.usage = "foldwise"  # or the intermixed parse renders Hydra's lazy help, which is slow
    parser.error = refuse
    parsed = parser.parse_intermixed_args(arguments)
    modes = {"-m": parsed.multirun, "--run": parsed.run, "--cfg": parsed.cfg, "--info": parsed.info}
    if len(given := [flag for flag, is_set in modes.items() if is_set]) > 1:
        raise InputError(f"{' and '.join(given)} do not go together. To see a sweep, use foldwise plan -m.")
    words = list(parsed.overrides)
    flags = list(arguments)
    for word in words:
        flags.remove(word)
    return flags, words, parsed


def _complete(flags: Sequence[str], words: Sequence[str]) -> None:
    """Let Hydra complete the line, without `plan` and file names, which it would take for overrides."""
    if match := re.fullmatch(r"(\S+ )(.* )(\S*)", os.environ.get("COMP_LINE", "")):
        command, earlier, last = match.groups()
        os.environ["COMP_LINE"] = command + re.sub(r"(?<!\S)[^\s=]+ ", "", earlier) + last
    _store_datasets(None, {})
    _run_hydra([*flags, *words], lambda _: None)


def _store_datasets(registry_file: Path | None, given: Mapping[str, dict[str, Any]]) -> None:
    """Make every data set an option of the `dataset` group. Storing only its name keeps Hydra fast."""
    registry = load_registry(registry_file)
    for option, entry in given.items():
        if option == entry.get("name"):
            registry.expand(option)  # refuses a typo
    named = {
        name: {"name": name} for name in registry.names if re.fullmatch(r"[A-Za-z][\w.-]*", name, re.ASCII)
    }
    for option, entry in {**named, **given}.items():
        ConfigStore.instance().store(option, escaped(entry), "dataset")


@contextlib.contextmanager
def _hydra_environment() -> Iterator[None]:
    """Turn Hydra's errors into InputErrors of one line, and let Hydra 1.3 start on Python 3.14."""
    arguments = sys.argv
    os.environ["HYDRA_FULL_ERROR"] = "1"
    if hasattr(argparse.ArgumentParser, "_check_help"):
        # 3.14 checks each help text as it is added, and one of Hydra's is not a string.
        argparse.ArgumentParser._check_help = lambda *_: None
    try:
        yield
    except OverrideParseException as error:
        raise InputError(
            f"Cannot read {error.override.lstrip('+')}: {_first_line(error)}. Put such text in quotes."
        ) from None
    except HydraException as error:
        cause = f" {_first_line(error.__cause__)}." if error.__cause__ else ""
        raise InputError(f"{_first_line(error)}.{cause} `--cfg job` shows the config.") from None
    except OmegaConfBaseException as error:
        raise InputError(f"{explain(error)} `--cfg job` shows the config.") from None
    finally:
        sys.argv = arguments


def _needs_multirun(sweep: str) -> InputError:
    key, _, values = sweep.partition("=")
    if key == "study":
        return InputError(f"Several studies are named ({values}). Add -m to run each, or name only one.")
    return InputError(
        f"{sweep} has several values. Add -m to sweep over them, "
        "put them in [brackets] for a list, or in quotes for text."
    )


def _first_line(error: BaseException) -> str:
    return (str(error).strip() or "The config cannot be composed").splitlines()[0].rstrip(".")
