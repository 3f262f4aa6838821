import pytest

from foldwise.errors import InputError
from foldwise.paths import CONF
from foldwise.resampling.schemes import SCHEMES, parse_resampling
from foldwise.yamlfile import read_yaml


def test_config_files_hold_exactly_the_defaults():
    files = {path.stem: read_yaml(path) for path in (CONF / "resampling").glob("*.yaml")}
    assert files == {name: {"name": name, **scheme().settings} for name, scheme in SCHEMES.items()}
    for name, content in files.items():
        assert parse_resampling(content, "resampling") == parse_resampling(name, "resampling")


def test_settings_overlay_the_defaults():
    parsed = parse_resampling({"name": "repeated_kfold", "folds": 3}, "resampling")
    assert parsed.settings == {"folds": 3, "repeats": 10, "stratify": True}
    assert parse_resampling({"repeats": 2}, "resampling").name == "auto"


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        ("kfld", "Did you mean 'kfold'"),
        (["kfold", "loo"], "Name one scheme"),
        ({"name": ["kfold"]}, "is not known"),
        ({"name": "kfold", "fold": 3}, "Did you mean 'folds'"),
        ({"name": "kfold", "repeats": 3}, "It belongs to holdout, repeated_kfold"),
        ({"name": "loo", "size": 3}, "It takes none"),
        ({"name": "kfold", "folds": 1}, r"resampling.folds is 1\. Give a whole number, 2 or more"),
        ({"name": "kfold", "folds": 2.5}, "whole number"),
        ({"name": "kfold", "folds": "ten"}, "whole number"),
        ({"name": "repeated_kfold", "repeats": True}, "whole number"),
        ({"name": "repeated_kfold", "repeats": 10**9}, "10,000 at most"),
        ({"name": "kfold", "stratify": "no"}, "true or false"),
        ({"name": "holdout", "test_size": 1.0}, "share between 0 and 1"),
        ({"name": "holdout", "test_size": 0}, "share between 0 and 1"),
        ({"name": "holdout", "test_size": float("nan")}, "share between 0 and 1"),
        ({"name": "bootstrap", "estimate": "b632+"}, "Did you mean 'b632"),
        ({"name": "time_series", "gap": -1}, "0 or more"),
    ],
)
def test_bad_settings_are_refused(raw, message):
    with pytest.raises(InputError, match=message):
        parse_resampling(raw, "resampling")
