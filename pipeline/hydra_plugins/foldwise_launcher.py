"""The classes that Hydra discovers. Every Hydra application imports this file, so it stays light."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hydra._internal.core_plugins import basic_sweeper
from hydra.core.config_store import ConfigStore
from hydra.core.utils import JobReturn
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext
from omegaconf import DictConfig


class FoldwiseLauncher(Launcher):
    """Composes a sweep's jobs without running each, so that they can be planned as one study."""

    def setup(self, *, hydra_context: HydraContext, task_function: Any, config: DictConfig) -> None:
        """Keep what Hydra hands over, with the session that the task function carries."""
        self._context, self._session, self._config = hydra_context, task_function.session, config

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> Sequence[JobReturn]:
        """Hand the whole batch to the session."""
        return list(self._session.launch(self._context, self._config, job_overrides, initial_job_idx))


class FoldwiseSweeper(basic_sweeper.BasicSweeper):
    """Hydra's own sweeper, which composes each job only once under our launcher."""

    def setup(self, *, hydra_context: HydraContext, task_function: Any, config: DictConfig) -> None:
        """Set up as Hydra's sweeper does, and keep the session that the task function carries."""
        super().setup(hydra_context=hydra_context, task_function=task_function, config=config)
        self._session = task_function.session

    def split_arguments(self, overrides: Any, max_batch_size: int | None) -> Any:  # type: ignore[override]
        """List the jobs, unless they are too many."""
        self._session.check_sweep(overrides)
        return super().split_arguments(overrides, max_batch_size)

    def validate_batch_is_legal(self, batch: Sequence[Sequence[str]]) -> None:
        """Compose every job before any runs, unless our launcher will do that anyway."""
        if not isinstance(self.launcher, FoldwiseLauncher):
            super().validate_batch_is_legal(batch)


_store = ConfigStore.instance().store
_store("foldwise", {"_target_": f"{__name__}.FoldwiseLauncher"}, "hydra/launcher")
_store("foldwise", basic_sweeper.BasicSweeperConf(_target_=f"{__name__}.FoldwiseSweeper"), "hydra/sweeper")
