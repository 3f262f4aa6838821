"""A methods paragraph for a paper, with its references. Every sentence follows from what the study did."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from foldwise.comparison.across_datasets import WILCOXON
from foldwise.comparison.schema import Comparison, is_adjusted
from foldwise.formatting import count, join_names
from foldwise.references import BENAVOLI_2017, HOLM_1979, LIM_2000, TSAMARDINOS_2018, Reference
from foldwise.report.tuning_methods import tuning_sentences
from foldwise.scoring.methods import statistical_tests
from foldwise.variants import VARIANTS

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults

MAX_DATASETS_NAMED = 20
_CALIBRATIONS = {"sigmoid": "a logistic curve (Platt scaling)", "isotonic": "isotonic regression"}
_UNCITED_PACKAGES = ("python", "numpy", "scipy", "pandas")


class MethodsText(NamedTuple):
    """The methods paragraph, and the entries of the works that it cites."""

    paragraph: str
    references: list[str]


class _Bibliography:
    """Collects the works that the sentences cite."""

    def __init__(self) -> None:
        self.cited: set[Reference] = set()

    def cite(self, text: str, *references: Reference) -> str:
        """Return `text` followed by the citations, if there are any."""
        self.cited.update(references)
        citations = "; ".join(reference.citation for reference in references)
        return f"{text} ({citations})" if references else text


def describe_methods(comparisons: Sequence[Comparison], results: StoredResults | None = None) -> MethodsText:
    """Write the methods paragraph. Without `results`, as for an imported table, it has only the tests."""
    works, sentences = _Bibliography(), []
    if results:
        sentences += [
            *_resampling(results, works),
            *_fitting(results),
            *_seeds(results),
            *_weights(results),
            *_variants(results, works),
        ]
    for comparison in comparisons:
        subject = f"For {comparison['task']}, models" if len(comparisons) > 1 else "Models"
        sentences += _comparison(comparison, subject, works)
    if results:
        sentences.append(_software(results))
    paragraph = " ".join(f"{sentence}." for sentence in dict.fromkeys(sentences))
    return MethodsText(paragraph, [reference.text for reference in sorted(works.cited)])


def _resampling(results: StoredResults, works: _Bibliography) -> list[str]:
    records = [record for record in results.datasets.values() if not record.change]
    datasets_by_scheme: dict[str, list[str]] = defaultdict(list)
    for record in records:
        datasets_by_scheme[record.scheme_phrase].append(record.name)
    schemes = [
        scheme if len(datasets_by_scheme) == 1 else f"{scheme} ({join_names(names, MAX_DATASETS_NAMED)})"
        for scheme, names in datasets_by_scheme.items()
    ]
    data = f"the {records[0].name} data" if len(records) == 1 else count(len(records), "data set")
    models = count(len(results.with_hidden.models), "model")
    sentences = [f"We evaluated {models} on {data}, using {join_names(schemes, None)}"]
    if results.hidden_models:
        sentences.append(
            f"We report {len(results.models):,} of them, while Holm's adjustment counted them all"
        )
    if left_out := results.hidden_datasets:
        sentences.append(
            f"The study also ran on {join_names(left_out, MAX_DATASETS_NAMED)}, not reported here"
        )
    if len(results.models) > 1:
        sentences.append("All models had the same splits")
    for traits in (record.traits for record in records):
        if traits.methods_sentence:
            sentences.append(works.cite(traits.methods_sentence, *traits.references))
    return sentences


def _fitting(results: StoredResults) -> list[str]:
    sentences = ["Any imputation, encoding and scaling was fitted on training rows only"]
    records = [record for record in results.datasets.values() if not record.change]
    if weighted := [r.name for r in records if results.design(r.name).row_data.fit_weight is not None]:
        where = "" if len(weighted) == len(records) else f" on {join_names(weighted, MAX_DATASETS_NAMED)}"
        codes = {notice["code"] for record in records for notice in record.notices}
        exception = ", except for those that take none" if "unweighted_fit" in codes else ""
        sentences.append(f"The estimators{where} were fitted with the rows' weights{exception}")
    sentences += tuning_sentences(results)
    for method, phrase in _CALIBRATIONS.items():
        if calibrated := [model.name for model in results.models.values() if model.calibrate == method]:
            sentences.append(
                f"The probabilities of {join_names(calibrated)} were calibrated by {phrase}, fitted to "
                "held-out predictions within each training set"
            )
    if decided := [model.name for model in results.models.values() if model.decide is not None]:
        sentences.append(f"The decision rule of {join_names(decided)} was set without reference to test rows")
    return sentences


def _seeds(results: StoredResults) -> list[str]:
    seeded = results.seeded_models(results.datasets)
    sentences = [
        f"We fitted {join_names([model for model in seeded if seeded[model] == seeds], None)} with {seeds} "
        "random seeds on each split, and averaged the seeds' scores"
        for seeds in sorted(set(seeded.values()))
    ]
    return [*sentences, "Intervals and tests did not count seeds as further splits or rows"] if seeded else []


def _weights(results: StoredResults) -> list[str]:
    records = [record for record in results.datasets.values() if not record.change]
    names = [r.name for r in records if results.design(r.name).row_data.score_weight is not None]
    if not names:
        return []
    where = "" if len(names) == len(records) else f" on {join_names(names, MAX_DATASETS_NAMED)}"
    return [
        f"Scores{where} were weighted by the rows' weights, which intervals and tests treated as sampling "
        "weights rather than counts"
    ]


def _variants(results: StoredResults, works: _Bibliography) -> list[str]:
    changes = [record.change for record in results.datasets.values()]
    return [
        works.cite(kind.methods_sentence(levels), *kind.references)
        for kind in VARIANTS.values()
        if (levels := sorted({change.level for change in changes if isinstance(change, kind)}))
    ]


def _comparison(comparison: Comparison, subject: str, works: _Bibliography) -> list[str]:
    if len(comparison["models"]) < 2:
        return [f"The score was {comparison['metric']}"]
    on_datasets, known = comparison["datasets"].values(), statistical_tests()
    used = dict.fromkeys(on_dataset["test"] for on_dataset in on_datasets)
    tests = [works.cite(known[name].phrase, *known[name].references) for name in used if name in known]
    sentence = f"{subject} were ranked by {comparison['metric']}"
    if tests:
        where = " within each data set" if len(on_datasets) > 1 else ""
        sentence += f" and compared{where} by {' or '.join(tests)}"
    sentences = [sentence]
    if published := comparison.get("published"):
        sentences.append(f"The scores of {join_names(published)} are published ones, and were not rerun")
    if "mean_ranks" in comparison:
        sentences += _over_datasets(comparison, works)
    if tests or "mean_ranks" in comparison:
        sentences += _significance(comparison, works)
    if any(on_dataset["winners"] for on_dataset in on_datasets):
        correction = (
            "The score of the best candidate is also given corrected for the optimism of choosing it, by "
            "bootstrapping the test predictions"
        )
        sentences.append(works.cite(correction, TSAMARDINOS_2018))
    return sentences


def _over_datasets(comparison: Comparison, works: _Bibliography) -> list[str]:
    blocks = comparison["blocks"]
    sentences = [
        f"Across the {len(blocks)} data sets we used Friedman's test on the ranks, with the Iman-Davenport "
        f"statistic, and compared pairs by {works.cite(WILCOXON.phrase, *WILCOXON.references)}, with "
        "Pratt's rule for zero differences"
    ]
    sentences.append(
        "The models that may have the best expected rank were selected by a one-sided max-t sign-flip test "
        "of each model's ranks against all others'"
    )
    sentences.append(
        "Elo ratings are those of a Bradley-Terry model of each pair's outcome on each data set, with one "
        "more tied game for each model"
    )
    if any(len(block) > 1 for block in blocks.values()):
        sentences.append("Data sets on the same rows, noisy copies included, were averaged and counted once")
    if comparison["failed"]:
        sentences.append("A missing score took the worst rank and counted as the largest loss")
    tukey = "" if comparison["tukey"]["reason"] else " and Tukey's test with data sets as blocks"
    return [*sentences, works.cite(f"We also give Nemenyi's critical difference{tukey}", LIM_2000)]


def _significance(comparison: Comparison, works: _Bibliography) -> list[str]:
    control, rope = comparison["control"], comparison["rope"]
    level = f"Pairwise tests were two-sided at a level of {comparison['alpha']:g}"
    if is_adjusted(comparison):
        family = f"the comparisons with {control}" if control else "all pairs"
        level = works.cite(f"{level}, with Holm's adjustment over {family}", HOLM_1979)
    if rope is None:
        return [level]
    bayes = f"Posterior probabilities used a region of practical equivalence of ±{rope:g}"
    return [level, works.cite(bayes, BENAVOLI_2017)]


def _software(results: StoredResults) -> str:
    versions = results.manifest.get("versions", {})
    of_models = [name for name in versions if name not in _UNCITED_PACKAGES]
    names = dict.fromkeys(["foldwise", "scikit-learn", *of_models])
    used = [f"{name} {versions[name]}" for name in names if name in versions] or ["foldwise"]
    return f"We used {join_names(used, None)}, with the random seed {results.settings.seed}"
