"""The typed config, and its agreement with conf/config.yaml."""

import pytest

from foldwise import InputError
from foldwise.config.presets import defaults
from foldwise.config.schema import StudyConfig, parse_config
from foldwise.results.options import ComparisonOptions
from support import study


def test_every_key_has_one_type_and_one_default():
    fields = StudyConfig.model_fields
    keys = {field.validation_alias or name for name, field in fields.items()}
    assert keys == defaults().keys() - {"dataset", "model"}
    assert all(field.is_required() for field in fields.values())  # so conf/config.yaml gives every default


def test_every_option_that_needs_no_refit_is_a_key_of_a_study():
    assert ComparisonOptions.model_fields.keys() <= StudyConfig.model_fields.keys()


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ({"resampling": "kfold"}, {"resampling": {"name": "kfold"}}),
        ({"tracking": False}, {"tracking": {"enabled": False, "uri": None, "experiment": None}}),
        ({"engine": "dask"}, {"engine": {"name": "dask", "address": None, "wait": 60}}),
        ({"engine": {"address": "a"}}, {"engine": {"name": "dask", "address": "a"}}),
        ({"show": "f1", "noise": {"labels": 0.1}}, {"show": ["f1"], "noise": {"labels": [0.1]}}),
        ({"dataset": "iris"}, {"datasets": [{"name": "iris"}]}),
        ({"datasets": {"iris": None}}, {"datasets": ["iris"]}),
        ({"model": "lda"}, {"models": {"lda": {"preset": "lda"}}}),
        ({"model": {"preset": "lda"}}, {"models": [{"name": "lda"}]}),
        ({"models": ["sklearn.svm.SVC"]}, {"models": {"sklearn.svm.SVC": "sklearn.svm.SVC"}}),
    ],
)
def test_a_short_form_gives_the_config_of_its_long_form(short, long):
    assert parse_config(short) == parse_config(long) != parse_config({})


def test_numbers_are_recorded_as_they_were_written():
    built = study(datasets=["iris"], models=["lda"], time_budget=600, rope=0, limits={"fits": 1e6})
    assert (repr(built.settings.time_budget), repr(built.limits.fits)) == ("600", "1000000")
    assert "rope: 0\ntime_budget: 600\n" in built.text and "limits: {fits: 1000000.0}" in built.text


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"seed": True}, "seed is True. Give a whole number"),
        ({"workers": 0}, "workers is 0. Give a number of processes"),
        ({"workers": -1.0}, "workers is -1.0"),
        ({"share": None}, "share is None. Give true or false"),
        ({"timeout": "3"}, "timeout is '3'. Give a number of seconds"),
        ({"name": ["a"]}, "name is ['a']. Give text"),
        ({"noise": 3}, "Set its keys: noise.attributes, noise.labels"),
        ({"noise": {"attribute": 3}}, "noise: unknown key 'attribute'. Did you mean 'attributes'?"),
        ({"limits": {"fit": 3}}, "limits: unknown key 'fit'. Did you mean 'fits'?"),
        ({"limits": {"fits": 0}, "models": ["lda"]}, "limits.fits is 0"),
        ({"engine": {"wait": 3}}, "engine: unknown key 'wait'"),
        ({"save_models": True, "tracking": False}, "Leave out tracking.enabled=false"),
        ({"datasets": [{"name": "iris", "costs": 3}]}, "datasets.iris.costs is 3. Give a mapping"),
    ],
)
def test_a_fault_is_named_by_its_key(given, message):
    with pytest.raises(InputError) as refused:
        parse_config(given)
    assert message in str(refused.value)
