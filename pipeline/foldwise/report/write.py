"""Writing report.html, tables/ and figures/."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from foldwise.analyses.registry import AllFindings
from foldwise.comparison.schema import Comparison
from foldwise.document.blocks import Figure, Report, Table, walk
from foldwise.document.latex import escape_latex, with_preamble
from foldwise.document.page import render_page
from foldwise.document.text_tables import TABLE_FORMATS, escape_markdown
from foldwise.errors import check_choice
from foldwise.formatting import count, join_names
from foldwise.outfolder import replace_file, writing_to
from foldwise.report.compose import study_report, table_report
from foldwise.report.datasets import DATASETS_TITLE

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults
    from foldwise.score_tables.table import ScoreTable

FIGURE_FORMATS = ("auto", "pdf", "svg", "png")
MAX_AUTO_PDFS = 80  # each PDF embeds its fonts, which takes far longer than writing an SVG
# Lists what the last report wrote, so that the next can clear that and spare the user's files.
FILE_LIST = ".report-files"
MAX_REMOVED_NAMED = 30


def write_report(
    results: StoredResults,
    comparisons: Sequence[Comparison],
    analyses: AllFindings,
    folder: Path,
    *,
    figure_formats: Sequence[str] = (),
) -> list[str]:
    """Write the report, its tables, and its headline figures as SVG or all figures in `figure_formats`.

    The format "auto" is SVG and PDF; in a large study, single data sets' figures are then SVG only.
    Returns remarks for the user, such as which files of an earlier report are gone.
    """
    check_formats(figure_formats)
    report = study_report(results, comparisons, analyses, Path(folder))
    return _write_folder(report, Path(folder), figure_formats)


def write_html(
    results: StoredResults, comparisons: Sequence[Comparison], analyses: AllFindings, path: Path
) -> None:
    """Write the page alone."""
    replace_file(Path(path), render_page(study_report(results, comparisons, analyses)))


def write_table_report(
    score_table: ScoreTable,
    comparisons: Sequence[Comparison],
    folder: Path,
    *,
    figure_formats: Sequence[str] = ("svg",),
) -> list[str]:
    """Write the report of a table of scores made elsewhere, as `write_report` does for a study."""
    check_formats(figure_formats)
    return _write_folder(table_report(score_table, comparisons), Path(folder), figure_formats)


def check_formats(formats: Sequence[str]) -> None:
    """Refuse a figure format that is not known."""
    for name in formats:
        check_choice(name, FIGURE_FORMATS, "formats")


def _write_folder(report: Report, folder: Path, formats: Sequence[str]) -> list[str]:
    figures, remarks = _figure_files(report, formats)
    texts = {"report.html": render_page(report), **_table_files(report)}
    texts |= {name: figure.svg for name, figure in figures.items() if name.endswith(".svg")}
    if captions := {figure.name: escape_markdown(figure.caption) for figure in figures.values()}:
        texts["figures/captions.md"] = "".join(f"- `{name}`: {text}\n" for name, text in captions.items())
    drawn = {folder / name: figure.drawing for name, figure in figures.items() if name not in texts}
    with writing_to(folder):
        removed = _clear_earlier(folder, keep=set(texts)) - figures.keys()
        replace_file(folder / FILE_LIST, "\n".join(sorted({*texts, *figures})))
        for name, text in texts.items():
            replace_file(folder / name, text)
        if drawn:
            from foldwise.plot.export import save_drawings  # matplotlib is slow to import

            remarks += save_drawings(drawn)
    if removed:
        remarks.append(f"Removed {count(len(removed), 'file')} of the earlier report: {_listed(removed)}.")
    return remarks


def _figure_files(report: Report, formats: Sequence[str]) -> tuple[dict[str, Figure], list[str]]:
    """Return the figure for each file's name, and a remark if "auto" left some out."""
    figures = [block for block in report.blocks() if isinstance(block, Figure)]
    wanted = {kind: figures for kind in formats if kind != "auto"}
    remarks = []
    if not formats:
        wanted["svg"] = [figure for figure in figures if figure.headline]
    elif "auto" in formats:
        wanted["svg"] = figures
        if len(figures) > MAX_AUTO_PDFS and "pdf" not in wanted:
            overall = [section for section in report.sections if section.title != DATASETS_TITLE]
            wanted["pdf"] = [block for block in walk([*report.answer, *overall]) if isinstance(block, Figure)]
            remarks.append("The figures of single data sets are SVG only. Add formats=pdf,svg for PDF too.")
        wanted.setdefault("pdf", figures)
    return {f"figures/{figure.name}.{kind}": figure for kind in wanted for figure in wanted[kind]}, remarks


def _table_files(report: Report) -> dict[str, str]:
    files = {
        f"tables/{block.name}.{suffix}": write(block)
        for block in report.blocks()
        if isinstance(block, Table) and block.name
        for _, suffix, write in TABLE_FORMATS
    }
    paragraphs = [report.methods, *report.references]
    files["tables/methods.md"] = "\n\n".join(map(escape_markdown, paragraphs)) + "\n"
    files["tables/methods.tex"] = with_preamble("\n\n".join(map(escape_latex, paragraphs)) + "\n")
    return files


def _clear_earlier(folder: Path, keep: set[str]) -> set[str]:
    """Delete the last report's files but for `keep`, and return them. They would contradict the new page."""
    file_list = folder / FILE_LIST
    stale = set(file_list.read_text(errors="replace").splitlines()) - keep if file_list.is_file() else set()
    found = {f"{part}/{path.name}" for part in ("tables", "figures") for path in (folder / part).glob("*")}
    for name in stale & found:
        (folder / name).unlink()
    return stale & found


def _listed(files: set[str]) -> str:
    return join_names(sorted(files, reverse=True), MAX_REMOVED_NAMED)  # tables first: papers include those
