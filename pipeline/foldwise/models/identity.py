# FORWARDER: use `foldwise.models.fingerprint`.
from foldwise.models.fingerprint import CORE_LIBRARIES, digest, library_version, user_sources

__all__ = ["CORE_LIBRARIES", "digest", "library_version", "user_sources"]
