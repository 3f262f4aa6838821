import subprocess
import sys
from pathlib import Path

import pytest

from foldwise.data.catalog.registry import load_registry
from foldwise.errors import InputError
from registry_support import registry_with

LIM = "bcw cmc dna hea bos led bld pid sat seg smo thy veh vot wav tae".split()  # noqa: SIM905


def own(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    return load_registry(tmp_path / "mine.yaml")


def test_the_suites_hold_their_sets():
    registry = load_registry()
    default = [registry.entry(name) for name in registry.expand("default")]

    assert registry.expand("lim2000") == LIM
    assert registry.expand("lim2000_noise") == [f"{name}_noise" for name in LIM]
    assert len(registry.expand("abe_regression")) == 10
    assert len({entry.get("family", entry["name"]) for entry in default}) == 10
    assert all(
        entry["task"] == "classification" and {"sklearn", "generator"} & entry.keys() for entry in default
    )


def test_every_downloaded_set_has_a_credit_a_licence_and_a_shape():
    downloaded = [entry for entry in load_registry().entries.values() if "url" in entry]

    assert len(downloaded) == 24
    for entry in downloaded:
        assert entry["credit"] and entry["licence"] and entry["shape"]["rows"], entry["name"]


def test_a_name_or_an_openml_id_stands_for_itself():
    assert [load_registry().expand(name) for name in ("iris", "openml:61")] == [["iris"], ["openml:61"]]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("irs", "Did you mean 'iris'"),
        ("lim200", "Did you mean 'lim2000'"),
        ("lim2000", "is a suite"),
        ("openml:iris", "'iris' is not an OpenML id"),
    ],
)
def test_a_wrong_name_is_refused(name, expected):
    with pytest.raises(InputError, match=expected):
        load_registry().entry(name)


def test_reading_the_registry_imports_nothing_heavy():
    script = (
        "import sys; from foldwise.data.catalog.registry import load_registry;"
        "load_registry().expand('default');"
        "print(sorted({'numpy', 'pandas', 'pydantic', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize(
    "text",
    [
        "datasets: [{name: 2024, path: a.csv}]",
        "datasets: {2024: {path: a.csv}}",
        "- {name: 2024, path: a.csv}",
        "2024: {path: a.csv}",
    ],
)
def test_a_users_registry_is_a_list_or_a_mapping(tmp_path, text):
    registry = own(tmp_path, text)
    assert registry.entry("2024") == {"name": "2024", "path": "a.csv"} and "iris" in registry.names


def test_a_users_entries_and_suites_replace_the_bundled_ones(tmp_path):
    suites = {"default": ["iris", "more", "wine"], "more": ["wine", "openml:61"]}
    registry = registry_with(tmp_path, {"name": "iris", "path": "flowers.csv"}, suites=suites)

    assert registry.entry("iris") == {"name": "iris", "path": "flowers.csv"}
    assert registry.expand("default") == ["iris", "wine", "openml:61"]
    assert "sklearn" in load_registry().entry("iris")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("just text", "expected a list of data sets"),
        ("- path: a.csv", "entry 1 has no name"),
        ("[{name: a}, {name: a}]", "two entries are named 'a'"),
        ("a: a.csv", "'a' is not a data set entry"),
        ("a: {name: b}", "also named 'b'"),
        ("datasets: []\nsuite: {}", "Did you mean 'suites'"),
        ("suites: [iris]", "must map each suite's name"),
        ("suites: {a: iris}", "must be a list of names"),
        ("suites: {a: [irs]}", "lists 'irs', which is not known. Did you mean 'iris'"),
        ("suites: {a: [b], b: [a]}", "contains itself"),
        ("suites: {iris: [wine]}", "name of a bundled data set"),
        ("lim2000: {path: a.csv}", "name of a bundled suite"),
        ("datasets: {a: {path: a.csv}}\nsuites: {a: [iris]}", "both a data set and a suite"),
    ],
)
def test_a_bad_registry_is_refused_with_its_path(tmp_path, text, expected):
    with pytest.raises(InputError, match=expected) as caught:
        own(tmp_path, text)
    assert "mine.yaml" in str(caught.value)


def test_a_missing_registry_is_refused():
    with pytest.raises(InputError, match=r"Cannot read nowhere\.yaml"):
        load_registry(Path("nowhere.yaml"))
