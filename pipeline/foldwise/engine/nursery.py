# FORWARDER: call `foldwise.engine.processes.warm_up`.
from foldwise.engine.processes import warm_up


def nursery() -> object:
    warm_up()
    return None


branch_nursery = warm_up
