import math
import subprocess
import sys

import pytest

from foldwise.formatting import (
    format_bytes,
    format_p,
    format_score,
    format_seconds,
    join_names,
    p_phrase,
    score_format,
    shareable,
    shell_command,
)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("No such file: '/home/Ann Lee/x/w.bin' (mine.py)", "No such file: '…/w.bin' (mine.py)"),
        ("- path: /home/ann/my data/pay.csv\n  target: a/b", "- path: …/pay.csv\n  target: a/b"),
        ("python_path: [/home/ann/a, /srv/b]", "python_path: […/a, …/b]"),
        (r"cannot open C:\Users\ann\pay.csv", "cannot open …/pay.csv"),
        ("/tmp/x is 3/4 full", "…/x is 3/4 full"),
        ("https://ann:pw@example.org/a/b.csv", "https://***@example.org/a/b.csv"),
        ("a / b / c, km/h/s and data/pay.csv", "a / b / c, km/h/s and data/pay.csv"),
    ],
)
def test_local_folders_and_passwords_are_not_shared(text, shown):
    assert shareable(text) == shown


def test_a_pasted_command_gets_its_words_unchanged():
    words = ["my study", 'costs={"ill": 10}', "it's", "models=[a,b]"]
    line = shell_command([sys.executable, "-c", "import sys; print(sys.argv[1:])", *words])
    assert subprocess.run(line, shell=True, capture_output=True, text=True).stdout.strip() == repr(words)


@pytest.mark.parametrize(
    ("names", "limit", "text"),
    [
        ("", 3, ""),
        ("a", 3, "a"),
        ("abc", 3, "a, b and c"),
        ("abcd", 3, "a, b and 2 more"),
        ("abcdefghi", None, "a, b, c, d, e, f, g, h and i"),
    ],
)
def test_a_list_has_at_most_so_many_items(names, limit, text):
    assert join_names(names, limit) == text


@pytest.mark.parametrize(
    ("value", "text"), [(4.2e-5, "0.042 ms"), (0.1, "100 ms"), (0.999, "1 s"), (1234, "1,200 s")]
)
def test_times_are_written_without_exponents(value, text):
    assert format_seconds(value) == text


def test_scores_p_values_and_sizes_in_a_sentence():
    assert [format_score(score) for score in (0.95333, 0.8, 12345.6)] == ["0.9533", "0.8", "12,346"]
    assert format_score(0.95333, percent=True) == "95.33%"
    assert [format_p(p) for p in (0.0009, 0.001, None)] == ["<0.001", "0.001", "–"]
    assert [p_phrase(p) for p in (0.0009, 0.0421)] == ["p < 0.001", "p = 0.042"]
    assert [format_bytes(size) for size in (200, 2_540, 4e9)] == ["200 bytes", "2.5 kB", "4 GB"]


def test_numbers_keep_the_digits_that_matter():
    for values, texts in (
        ([0.99108, 1.0], ["0.9911", "1.0000"]),
        ([56.0, 3166.0], ["56", "3,166"]),
        ([54.321, -0.001], ["54.32", "0.00"]),
        ([0.00002345, 0.00004], ["0.000023", "0.000040"]),
        ([2.5e-12, math.nan], ["2.5e−12", "–"]),
    ):
        assert list(map(score_format(values), values)) == texts
    assert score_format([0.99108], percent=True)(0.99108) == "99.11"
