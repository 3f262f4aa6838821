import shutil
import subprocess

import pytest

from foldwise.document.blocks import Cell, Table, text_cells
from foldwise.document.latex import escape_latex, to_latex
from report_support import HOSTILE, PANEL, classes_data, fit_study, written


def typeset(folder, files, preamble=""):
    """The text that pdfLaTeX makes of `files`, and its log."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("install pdflatex with booktabs, and pdftotext")
    body = "".join(
        f"\\noindent\\input{{{file.relative_to(folder).as_posix()}}}\\clearpage\n" for file in files
    )
    (folder / "paper.tex").write_text(
        f"\\documentclass{{article}}\\usepackage{{booktabs}}{preamble}\\textwidth 470pt\\textheight 640pt\n"
        f"\\begin{{document}}\n{body}\\end{{document}}\n"
    )
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=300)
    assert run.returncode == 0, run.stdout[-2000:]
    text = subprocess.run(["pdftotext", "paper.pdf", "-"], cwd=folder, capture_output=True, check=True).stdout
    return text.decode(), run.stdout


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("my_new", r"my\_new"),
        ("a&b", r"a\&b"),
        ("${x}", r"\$\{x\}"),
        ("[red]", "{[}red{]}"),
        ("a--b", "a-{}-b"),
        ("größe", r"gr\"{o}\ss{}e"),
        ("λ=1", r"$\lambda$=1"),
        ("模型", r"\foldwisetext{模型}{\textless{}U+6A21 U+578B\textgreater{}}"),
    ],
)
def test_escaping(text, latex):
    assert escape_latex(text) == latex


@pytest.mark.slow
def test_every_table_of_a_study_with_hostile_names_compiles(tmp_path):
    datasets = {name: classes_data(seed, rows=60) for seed, name in enumerate(HOSTILE)}
    costs = {"costs": ((0, 1), (5, 0))}
    results = fit_study(
        tmp_path, datasets, dict.fromkeys(HOSTILE, PANEL["lda"]), labels=HOSTILE[2:4], record=costs, rope=0.01
    )
    files = sorted((written(results) / "tables").glob("*.tex"))
    text, _ = typeset(tmp_path, files)
    assert len(files) > 20
    for literal in (
        "a&b",
        "<b>",
        "$x$",
        "${x}",
        "[red]",
        "=1+1",
        "\\input{/nowhere} 50% #1",
        "U+6A21 U+578B",
    ):
        assert literal in text


@pytest.mark.slow
def test_every_character_compiles(tmp_path):
    codes = [*range(0x530), *range(0x1E00, 0x2300), 0x5D0, 0x627, 0x4E2D, 0xD800, 0xFEFF, 0x1F600]
    rows = [text_cells("".join(map(chr, codes[start : start + 8]))) for start in range(0, len(codes), 8)]
    rows += [text_cells(start + "x") for start in "[*(%\\"]
    (tmp_path / "all.tex").write_text(
        to_latex(Table("t", "two\nlines\r\\stop", text_cells("(a)"), rows)), errors="backslashreplace"
    )
    text, _ = typeset(tmp_path, [tmp_path / "all.tex"])
    assert "U+1F600" in text
    assert "[x" in text


@pytest.mark.slow
def test_a_large_table_is_cut_to_fit_the_page_and_loses_nothing(tmp_path):
    rows = [
        [Cell(f"set {row}"), *(Cell(f"{row}.{column:04}", 1.0, "0.0100", "●") for column in range(18))]
        for row in range(60)
    ]
    header = text_cells("Data set", *(f"model_number_{column}" for column in range(18)))
    (tmp_path / "large.tex").write_text(to_latex(Table("t", "", header, rows)))
    text, log = typeset(tmp_path, [tmp_path / "large.tex"])
    assert "Overfull" not in log
    assert all(cell.text in text for row in rows for cell in row[1:])


def test_a_table_that_is_cut_leaves_no_column_on_its_own():
    for columns in range(6, 14):
        table = Table(
            "t", "", text_cells("Model", *["accuracy"] * columns), [text_cells("m", *["0.1234"] * columns)]
        )
        heads = [line.count("accuracy") for line in to_latex(table).splitlines() if line.startswith("Model")]
        assert sum(heads) == columns and max(heads) - min(heads) <= 2
    assert len(heads) > 1


@pytest.mark.slow
def test_an_ablations_long_headings_are_broken_and_not_set_smaller(tmp_path):
    names = [f"ProtoNet(weighting={a}, skip={b})" for a in ("true", "false") for b in ("true", "false")]
    rows = [[Cell("iris"), *(Cell("0.9533", 0.9533, "0.0298") for _ in names)]]
    latex = to_latex(Table("t", "", text_cells("Data set", *names), rows))
    assert latex.count(r"\begin{tabular}") == 1
    assert r"\tiny" not in latex and r"\footnotesize" not in latex
    (tmp_path / "t.tex").write_text(latex)
    text, log = typeset(tmp_path, [tmp_path / "t.tex"])
    assert "Overfull" not in log
    assert [text.count(word) for word in ("ProtoNet", "weighting=true", "skip=false")] == [4, 2, 2]
