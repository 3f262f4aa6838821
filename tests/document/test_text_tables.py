import csv
import html
import io
import re

import pytest
from markdown_it import MarkdownIt

from foldwise.document.blocks import Cell, Table, file_name, text_cells
from foldwise.document.text_tables import to_csv, to_markdown
from foldwise.formatting import from_cell
from report_support import HOSTILE

NAMES = (*HOSTILE, "_a_", "__b__", "[x](y)", "![x](y)", "~~s~~", "&amp;", "ends in \\", "@sum", "-1+2")
TABLE = Table(
    "t",
    "Of <i>all</i> *names*.",
    text_cells("<th>", "=score"),
    [[Cell(name), Cell("−0.33", -1 / 3, "0.01", "●", bold=True)] for name in NAMES]
    + [text_cells("x", "failed")],
    [text_cells("Mean rank", "1.5")],
)


def test_markdown_shows_names_as_they_are():
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(to_markdown(TABLE))
    shown = re.findall(r'<td style="text-align:left">(.*?)</td>', page)
    assert [html.unescape(cell) for cell in shown] == [*NAMES, "x", "Mean rank"]
    assert set(re.findall(r"<(\w+)", page)) == {"table", "thead", "tbody", "tr", "th", "td", "strong", "p"}
    assert "<strong>−0.33</strong> ± 0.01 ●" in page


def test_markdown_leaves_plain_names_readable_and_hides_dollars_from_maths():
    text = to_markdown(TABLE)
    assert "| my_new |" in text
    assert r"| \$x\$ |" in text


def test_csv_has_exact_numbers_and_no_formula():
    header, *rows = csv.reader(io.StringIO(to_csv(TABLE)))
    assert header == ["<th>", "'=score"]
    assert [from_cell(name) for name, _ in rows] == [*NAMES, "x"]
    assert not any(name.startswith(("=", "+", "-", "@")) for name, _ in rows)
    assert float(rows[0][1]) == -1 / 3
    assert rows[-1] == ["x", ""]


def test_file_names_are_safe_and_distinct_even_without_case():
    names = [file_name("roc", name) for name in (*NAMES, "iris", "Iris", "../iris", "模型", "模", "x" * 300)]
    assert len({name.lower() for name in names}) == len(names)
    assert all(re.fullmatch(r"[a-z0-9_-]{1,60}", name) for name in names)
    assert file_name("roc", "iris") == "roc-iris"


@pytest.mark.parametrize("name", ["two\nlines", "tab\there", "bell\x07"])
def test_a_markdown_row_stays_on_its_line(name):
    lines = to_markdown(Table("t", "", text_cells("a"), [text_cells(name)])).splitlines()
    assert lines[2].endswith(" |")
    assert lines[2].isprintable()
