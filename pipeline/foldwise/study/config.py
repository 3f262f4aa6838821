from foldwise.config.schema import Execution as Execution  # FORWARDER
from foldwise.config.schema import parse_config as complete  # noqa: F401  # FORWARDER
