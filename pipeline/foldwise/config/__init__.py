"""What the user asks for, as typed values: read, merged and checked once.

The command and `evaluate` take the same steps:

1. `files` reads a study file, and `interpolation` resolves its `${...}`.
2. `merge` expands short forms, and lays the later settings over the earlier ones and the defaults.
3. `schema.parse_config` checks the result and returns a `StudyConfig`, which is all that later layers see.

`datasets`, `models`, `grids` and `inheritance` hold the types and rules of its two largest keys. `presets`
reads `conf/`. Nothing here loads data or imports NumPy, so a typo is refused at once.
"""
