"""The presets as estimators, built without the rest of foldwise."""

from hydra.utils import instantiate

from foldwise.paths import CONF
from foldwise.yamlfile import read_yaml

PRESETS = {path.stem: read_yaml(path) for path in sorted((CONF / "model").glob("*.yaml"))}


# At their defaults these take from seconds to minutes on a hundred rows.
QUICKER = {"catboost": {"iterations": 30}, "ebm": {"interactions": 0, "outer_bags": 1, "max_rounds": 50}}


def build(name, key="estimator"):
    estimator = instantiate({**PRESETS[name][key], **QUICKER.get(name, {})}, _convert_="all")
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    return estimator
