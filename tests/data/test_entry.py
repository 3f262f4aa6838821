from pathlib import Path

import pytest

from foldwise.data.entry import ENTRY_KEYS, WHITESPACE, parse_entry
from foldwise.errors import InputError


def test_what_yaml_made_of_a_name_becomes_text_again():
    entry = parse_entry(
        {"name": 2024, "path": Path("a.csv"), "target": True, "drop": 3, "missing": [-999, None, 0.5]}
    )
    assert (entry.name, entry.path, entry.target, entry.drop) == ("2024", ("a.csv",), "True", ("3",))
    assert entry.options.missing == ("-999", "null", "0.5")


def test_null_leaves_any_key_unset():
    assert parse_entry(dict.fromkeys(ENTRY_KEYS)).model_dump() == parse_entry({}).model_dump()


@pytest.mark.parametrize(
    ("given", "key", "value"),
    [
        ({"separator": "tab"}, "separator", "\t"),
        ({"separator": " "}, "separator", WHITESPACE),
        ({"decimal": "comma"}, "decimal", ","),
        ({"thousands": "point"}, "decimal", ","),
        ({"header": True}, "header", True),
        ({"header": 1}, "header", 1),
        ({"footer": False}, "footer", 0),
    ],
)
def test_reader_keys_are_normalised(given, key, value):
    assert repr(getattr(parse_entry(given).options, key)) == repr(value)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"format": "cvs"}, "format: 'cvs' is not known. Did you mean 'csv'"),
        ({"header": "yes"}, "header is 'yes'. Give true, false or its line"),
        ({"drop": [["a"]]}, r"drop is \['a'\]. Give one value"),
        ({"options": {}}, "unknown key 'options'"),
    ],
)
def test_a_refusal_names_the_data_set_and_the_key(given, message):
    with pytest.raises(InputError, match=f"^Data set 'visits': {message}"):
        parse_entry({"name": "visits", **given})
