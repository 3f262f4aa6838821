"""Each module here is a section: its `report(run)` prints tables and checks targets."""
