"""Bounds on input, set above real use, so that a mistake is refused quickly."""

from dataclasses import dataclass

CHARACTERS_PER_VALUE = 1000  # a long text counts as several of `expanded_values`


@dataclass(frozen=True)
class Limits:
    """The `limits.*` config keys."""

    decompressed_mb: int = 8192
    encoded_columns: int = 100_000
    sparse_columns: int = 2_000_000  # hashed text features often have 2**20
    yaml_depth: int = 50
    yaml_nodes: int = 1_000_000  # counted with aliases expanded
    expanded_values: int = 50_000  # added by aliases, or by interpolations
    jobs: int = 10_000  # in a sweep
    generated_mb: int = 8192  # of added noise attributes, or of a grown training set
    fits: int = 2_000_000
    importance_inputs: int = 500  # of one model; the test rows are predicted again for each
    kernel_mb: int = 512  # a shared kernel matrix larger than this is not built
