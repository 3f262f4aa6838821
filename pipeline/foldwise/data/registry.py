# FORWARDER
from foldwise.data.catalog.registry import Registry as Registry
from foldwise.data.catalog.registry import Unavailable as Unavailable
from foldwise.data.catalog.registry import load_registry as load_registry
