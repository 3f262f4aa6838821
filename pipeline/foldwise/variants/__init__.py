"""Data variants: a data set evaluated again with one change, on the same splits. Each has its own file."""

from __future__ import annotations

from operator import attrgetter
from typing import Any

from foldwise.variants.growth import Growth
from foldwise.variants.label_noise import LabelNoise
from foldwise.variants.noise_attributes import NoiseAttributes
from foldwise.variants.subsample import Subsample
from foldwise.variants.variant import Variant

# In the order in which they follow their data set in the results.
VARIANTS: dict[str, type[Variant]] = {
    variant.kind: variant for variant in (NoiseAttributes, LabelNoise, Subsample, Growth)
}


def requested_variants(config: Any) -> list[Variant]:
    """Return the variants that a study's config asks for, each once."""
    requested = [
        variant for kind in VARIANTS.values() for variant in kind.at(attrgetter(kind.config_key)(config))
    ]
    return list(dict.fromkeys(requested))
