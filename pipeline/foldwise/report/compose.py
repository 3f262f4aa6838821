"""The order of a report: the answer first, then only the sections that apply. Also what a notebook shows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldwise.analyses.analysis import Analysis, Findings
from foldwise.analyses.opening import OPENING_ANALYSES, opening
from foldwise.analyses.registry import ANALYSES, AllFindings
from foldwise.comparison.schema import Comparison
from foldwise.document.blocks import Block, Paragraph, Report, Section, bullets
from foldwise.document.page import render_fragment
from foldwise.document.view import View, comparison_view, study_view
from foldwise.formatting import count
from foldwise.report.checks import alerts, check_blocks
from foldwise.report.datasets import dataset_sections, table_dataset_section
from foldwise.report.differences import difference_blocks
from foldwise.report.methods import MethodsText, describe_methods
from foldwise.report.provenance import provenance_blocks, rebuilt_note, report_command
from foldwise.report.scores import headline_figure, score_blocks, score_table

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults
    from foldwise.score_tables.table import ScoreTable


def study_report(
    results: StoredResults, comparisons: Sequence[Comparison], analyses: AllFindings, out: Path | None = None
) -> Report:
    """Compose the report of a study. `analyses` is what `analyse` returned."""
    view, methods = study_view(results, comparisons), describe_methods(comparisons, results)
    answer = [
        *_verdicts(comparisons, analyses),
        *_opening_findings(analyses),
        *alerts(results),
        *_headline_figures(view, comparisons),
        *_notes(comparisons, rebuilt_note(results)),
    ]
    sections = [
        *_comparison_sections(view, comparisons),
        *dataset_sections(view, results, comparisons, _analysis_blocks_by_dataset(view, analyses)),
        *_analysis_sections(view, analyses),
        Section("Checks", check_blocks(results)),
        _paper_section(report_command(results, out, "formats=pdf,svg")),
        Section("Methods", [*_methods_blocks(methods), *provenance_blocks(view, results, out)]),
    ]
    return _report(results.settings.name, _subtitle(results), answer, sections, methods)


def table_report(table: ScoreTable, comparisons: Sequence[Comparison]) -> Report:
    """Compose the report of a table of scores made elsewhere."""
    view, methods = comparison_view(comparisons, table), describe_methods(comparisons)
    answer = [*_verdicts(comparisons, None), *_headline_figures(view, comparisons), *_notes(comparisons)]
    sections = [
        *_comparison_sections(view, comparisons),
        table_dataset_section(view, comparisons),
        _paper_section(None),
        Section("Methods", _methods_blocks(methods)),
    ]
    datasets, models = table.values.shape
    origin = f"{len(table.published):,} of them published" if table.published else "scores made elsewhere"
    subtitle = f"{count(models, 'model')} on {count(datasets, 'data set')} · {origin}"
    return _report(table.name, subtitle, answer, sections, methods)


def results_html(results: StoredResults, comparisons: Sequence[Comparison], analyses: AllFindings) -> str:
    """Return a study for a notebook: the answer, any alerts, the table of scores and the headline figure."""
    view = study_view(results, comparisons)
    blocks = [*_verdicts(comparisons, analyses), *_notes(comparisons), *alerts(results)]
    for comparison in comparisons:
        blocks += [score_table(view, comparison, comparison["metric"]), *headline_figure(view, comparison)]
    return render_fragment(blocks)


def comparison_html(comparisons: Sequence[Comparison]) -> str:
    """Return comparisons for a notebook: the verdict, the headline figure, the scores and the tests."""
    view = comparison_view(comparisons)
    blocks = [*_verdicts(comparisons, {}), *_notes(comparisons)]
    for comparison in comparisons:
        blocks += [*headline_figure(view, comparison), score_table(view, comparison, comparison["metric"])]
        blocks += difference_blocks(view, comparison)
    return render_fragment(blocks)


def _report(
    title: str, subtitle: str, answer: list[Block], sections: list[Section], methods: MethodsText
) -> Report:
    filled = [section for section in sections if section.blocks]
    return Report(title, subtitle, answer, filled, methods.paragraph, methods.references)


def _subtitle(results: StoredResults) -> str:
    records = results.datasets.values()
    originals = sum(not record.change for record in records)
    size = f"{count(len(results.models), 'model')} on {count(originals, 'data set')}"
    if copies := sum(record.compared for record in records) - originals:
        size += f" and {count(copies, 'noisy copy', 'noisy copies')}"
    fits = count(int((results.fits["role"] != "all").sum()), "fit")
    date = str(results.manifest.get("created", ""))[:10]
    return " · ".join(filter(None, [size, fits, date]))


def _verdicts(comparisons: Sequence[Comparison], analyses: AllFindings | None) -> list[Block]:
    blocks: list[Block] = []
    for comparison in comparisons:
        if len(comparisons) > 1:
            blocks.append(Paragraph(comparison["task"] or "", "label"))
        answer, outlook = opening(comparison, analyses)
        first, *rest = filter(None, [answer, comparison["verdict"], outlook])
        blocks += [Paragraph(first, "verdict"), *map(Paragraph, rest)]
    return blocks


def _notes(comparisons: Sequence[Comparison], more: Sequence[str] = ()) -> list[Block]:
    """Return the small print of the verdicts."""
    notes = [
        f"For {comparison['task']}: {note}" if len(comparisons) > 1 else note
        for comparison in comparisons
        for note in comparison["notes"]
    ]
    return bullets([*notes, *more], "note")


def _paper_section(command: str | None) -> Section:
    """Say where the tables and figures are. `command` writes them all; a table of scores has none."""
    on_page = (
        "The buttons under a table copy it as LaTeX, Markdown or CSV, and those under a figure save it as "
        "SVG or PNG. The LaTeX needs the booktabs package. To get this whole page as a PDF, print it."
    )
    in_folder = (
        "To get the main tables and the methods paragraph as files in tables/, and every figure as a PDF in "
        "figures/, "
    )
    if command is None:
        how: list[Block] = [Paragraph(f"{in_folder}add formats=pdf to the command that made this page.")]
    else:
        how = [Paragraph(f"{in_folder}run this command. It refits nothing."), Paragraph(command, "code")]
    return Section("For a paper", [Paragraph(on_page), *how])


def _headline_figures(view: View, comparisons: Sequence[Comparison]) -> list[Block]:
    return [figure for comparison in comparisons for figure in headline_figure(view, comparison)]


def _comparison_sections(view: View, comparisons: Sequence[Comparison]) -> list[Section]:
    def by_task(make_blocks: Callable[[View, Comparison], list[Block]]) -> Sequence[Block]:
        tasks = [
            Section((comparison["task"] or "").capitalize(), make_blocks(view, comparison))
            for comparison in comparisons
        ]
        return tasks[0].blocks if len(tasks) == 1 else [task for task in tasks if task.blocks]

    return [Section("Scores", by_task(score_blocks)), Section("Differences", by_task(difference_blocks))]


def _methods_blocks(methods: MethodsText) -> list[Block]:
    return [Paragraph(methods.paragraph), *bullets(methods.references, "references", "References")]


def _in_report_order(analyses: AllFindings) -> Iterator[tuple[Analysis[Any], Findings[Any]]]:
    """Yield each analysis that has findings, with them. Those of the data as they are come first."""
    for analysis in sorted(ANALYSES.values(), key=lambda analysis: analysis.of_variants):
        if analysis.key in analyses:
            yield analysis, analyses[analysis.key]


def _opening_findings(analyses: AllFindings) -> list[Block]:
    return [
        Paragraph(" ".join(findings["sentences"]))
        for analysis, findings in _in_report_order(analyses)
        if analysis.opens_report and findings["sentences"]
    ]


def _analysis_blocks_by_dataset(view: View, analyses: AllFindings) -> dict[str, list[Block]]:
    blocks: dict[str, list[Block]] = {}
    for analysis, findings in _in_report_order(analyses):
        if analysis.beside_predictions:
            for entry in findings["entries"]:
                blocks.setdefault(entry["dataset"], []).extend(analysis.entry_blocks(view, entry))
    return blocks


def _analysis_sections(view: View, analyses: AllFindings) -> list[Section]:
    by_title: dict[str, list[tuple[Analysis[Any], Findings[Any]]]] = {}
    for analysis, findings in _in_report_order(analyses):
        by_title.setdefault(analysis.title, []).append((analysis, findings))
    return [Section(title, _analysis_blocks(view, members)) for title, members in by_title.items()]


def _analysis_blocks(view: View, members: Sequence[tuple[Analysis[Any], Findings[Any]]]) -> list[Block]:
    """Lay out analyses that share a section: all their sentences, their blocks, then the notes on those."""
    sentences, blocks, notes = [], [], []
    for analysis, findings in members:
        if not analysis.opens_report and analysis.key not in OPENING_ANALYSES:
            sentences += findings["sentences"]
        own = list(analysis.overview_blocks(view, findings))
        if not analysis.beside_predictions:
            own += [block for entry in findings["entries"] for block in analysis.entry_blocks(view, entry)]
        if own:
            blocks += own
            notes += findings["notes"]
    return [*bullets(sentences), *blocks, *bullets(notes, "note")]
