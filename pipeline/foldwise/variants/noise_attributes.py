"""Added inputs that have nothing to do with the target."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from foldwise.data.dataset import Dataset
from foldwise.data.noise import check_generated_size, with_noise_attributes
from foldwise.errors import InputError
from foldwise.limits import Limits
from foldwise.variants.variant import Variant


class NoiseAttributes(Variant):
    """`level` standard normal inputs more. The registry's noisy copies are of this kind too."""

    kind = "noise_attributes"
    config_key = "noise.attributes"
    compared = True

    @classmethod
    def at(cls, levels: Any) -> list[Variant]:
        return [cls(levels)] if levels else []

    @classmethod
    def methods_sentence(cls, levels: Sequence[float]) -> str:
        return "The data were also evaluated with added noise attributes"

    def name_for(self, base: str) -> str:
        return f"{base}+{self.level} noise attributes"

    def change_dataset(self, dataset: Dataset, seed: int, limits: Limits) -> Dataset:
        if self.level > limits.encoded_columns:
            raise InputError(
                f"{self.config_key} is {self.level:,}. Add fewer, or raise limits.encoded_columns."
            )
        what = f"{self.config_key}: {self.level:,} attributes for the {dataset.rows:,} rows of {dataset.name}"
        check_generated_size(self.level * dataset.rows, limits, what)
        return with_noise_attributes(dataset, int(self.level), seed)
