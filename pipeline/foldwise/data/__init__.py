"""Data sets: from files, DataFrames, arrays and names to a `Dataset`.

A file passes through three steps. `readers` turns it into a `RawTable` of cells as they were written.
`columns` decides what the cells mean. `build` puts the result together as the user's `Entry` asks.
`catalog` holds the data sets that are known by name, and `checks` examines a finished `Dataset`.
"""
