# FORWARDER: use `foldwise.models.user_code`.
from foldwise.models.user_code import is_user_file, user_code_by_value

__all__ = ["is_user_file", "user_code_by_value"]
