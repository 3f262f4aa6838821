"""A methods paragraph for a paper. Every sentence follows from what the study did."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from foldwise.comparison.shape import Comparison
from foldwise.formatting import count, join_names

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults

REFERENCES = {
    "Alpaydin, 1999": (
        "Alpaydin, E. (1999). Combined 5×2 cv F test for comparing supervised classification learning "
        "algorithms. Neural Computation 11(8), 1885–1892."
    ),
    "Benavoli et al., 2017": (
        "Benavoli, A., Corani, G., Demšar, J. and Zaffalon, M. (2017). Time for a change: a tutorial for "
        "comparing multiple classifiers through Bayesian analysis. Journal of Machine Learning Research "
        "18(77), 1–36."
    ),
    "DeLong et al., 1988": (
        "DeLong, E. R., DeLong, D. M. and Clarke-Pearson, D. L. (1988). Comparing the areas under two or "
        "more correlated receiver operating characteristic curves: a nonparametric approach. Biometrics "
        "44(3), 837–845."
    ),
    "Demšar, 2006": (
        "Demšar, J. (2006). Statistical comparisons of classifiers over multiple data sets. Journal of "
        "Machine Learning Research 7, 1–30."
    ),
    "Dietterich, 1998": (
        "Dietterich, T. G. (1998). Approximate statistical tests for comparing supervised classification "
        "learning algorithms. Neural Computation 10(7), 1895–1923."
    ),
    "Efron and Tibshirani, 1997": (
        "Efron, B. and Tibshirani, R. (1997). Improvements on cross-validation: the .632+ bootstrap method. "
        "Journal of the American Statistical Association 92(438), 548–560."
    ),
    "Holm, 1979": (
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
        "Statistics 6(2), 65–70."
    ),
    "Lim et al., 2000": (
        "Lim, T.-S., Loh, W.-Y. and Shih, Y.-S. (2000). A comparison of prediction accuracy, complexity, and "
        "training time of thirty-three old and new classification algorithms. Machine Learning 40(3), "
        "203–228."
    ),
    "Nadeau and Bengio, 2003": (
        "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. Machine Learning 52(3), "
        "239–281."
    ),
    "Tsamardinos et al., 2018": (
        "Tsamardinos, I., Greasidou, E. and Borboudakis, G. (2018). Bootstrapping the out-of-sample "
        "predictions for efficient and accurate cross-validation. Machine Learning 107(12), 1895–1922."
    ),
}
_TESTS = {
    "corrected_t": "the corrected resampled t test (Nadeau and Bengio, 2003)",
    "five_by_two_f": "the combined 5×2 cross-validation F test (Alpaydin, 1999)",
    "mcnemar": "the exact form of McNemar's test (Dietterich, 1998)",
    "delong": "DeLong's test (DeLong et al., 1988)",
    "paired_bootstrap": "a paired bootstrap of the test predictions",
    "unpaired_bootstrap": "an unpaired bootstrap of the test predictions",
}


class MethodsText(NamedTuple):
    paragraph: str
    references: list[str]


def describe_methods(comparisons: Sequence[Comparison], results: StoredResults | None = None) -> MethodsText:
    sentences = _design(results) if results else []
    for comparison in comparisons:
        sentences += _tests(
            comparison, f"For {comparison['task']}, models" if len(comparisons) > 1 else "Models"
        )
    if results:
        sentences += _software(results)
    paragraph = " ".join(dict.fromkeys(sentences))
    return MethodsText(paragraph, references_in(paragraph))


def references_in(paragraph: str) -> list[str]:
    return [reference for citation, reference in REFERENCES.items() if citation in paragraph]


def _design(results: StoredResults) -> list[str]:
    records = [record for record in results.datasets.values() if not record.variant]
    schemes: dict[str, list[str]] = defaultdict(list)
    for record in records:
        schemes[_scheme(record.resampling, len(records) > 1)].append(record.name)
    data = f"the {records[0].name} data" if len(records) == 1 else count(len(records), "data set")
    used = [
        scheme if len(schemes) == 1 else f"{scheme} ({join_names(names, 20)})"
        for scheme, names in schemes.items()
    ]
    sentences = [
        f"We evaluated {count(len(results.models), 'model')} on {data}, using {join_names(used, len(used))}."
    ]
    sentences += ["All models had the same splits."] * (len(results.models) > 1)
    if any(record.resampling.get("estimate") in ("b632", "b632plus") for record in records):
        sentences.append("The bootstrap estimates follow the usual definitions (Efron and Tibshirani, 1997).")
    sentences.append("Any imputation, encoding and scaling was fitted on training rows only.")
    if tuned := [model.name for model in results.models.values() if model.tune]:
        sentences.append(
            f"The settings of {join_names(tuned)} were chosen by resampling inside each training set."
        )
    if decided := [model.name for model in results.models.values() if model.decide is not None]:
        sentences.append(
            f"The decision rule of {join_names(decided)} was set without reference to test rows."
        )
    return sentences + _variants(results)


def _scheme(resampling: dict, one_of_several: bool) -> str:
    """The scheme's description, without the remark on why it was chosen."""
    description = str(resampling.get("description") or resampling["name"])
    description = description.partition(" (auto: ")[0].partition(" (lim: ")[0]
    if one_of_several:
        description = re.sub(r"^(the given test set) of [\d,]+ rows$", r"\1", description)
    return re.sub(r"^(\d+) x ", r"\1 repeats of ", description)


def _variants(results: StoredResults) -> list[str]:
    levels: dict[str, set[float]] = defaultdict(set)
    for record in results.datasets.values():
        levels[record.variant].add(record.level)

    def shares(variant: str) -> str:
        return join_names([f"{100 * level:g}%" for level in sorted(levels[variant])], 20)

    sentences = {
        "noise_attributes": "The data were also evaluated with added noise attributes.",
        "label_noise": f"Label noise was added to {shares('label_noise')} of the training rows only.",
        "subsample": f"Learning curves used {shares('subsample')} of the training rows.",
        "growth": "Fit times were also measured on training sets of other sizes, grown where needed by "
        "drawing rows with replacement (Lim et al., 2000).",
    }
    return [sentence for variant, sentence in sentences.items() if levels[variant]]


def _tests(comparison: Comparison, subject: str) -> list[str]:
    if len(comparison["models"]) < 2:
        return [f"The score was {comparison['metric']}."]
    alone = comparison["datasets"].values()
    tests = dict.fromkeys(_TESTS[one["test"]] for one in alone if one["test"] != "none")
    sentence = f"{subject} were ranked by {comparison['metric']}"
    if tests:
        sentence += f" and compared{' within each data set' * (len(alone) > 1)} by {' or '.join(tests)}"
    sentences = [f"{sentence}."]
    if "mean_ranks" in comparison:
        sentences += _over_datasets(comparison)
    if tests or "mean_ranks" in comparison:
        sentences += _levels(comparison)
    if any(one["winners"] for one in alone):
        sentences.append(
            "The score of the best candidate is also given corrected for the optimism of choosing it, by "
            "bootstrapping the test predictions (Tsamardinos et al., 2018)."
        )
    return sentences


def _levels(comparison: Comparison) -> list[str]:
    control, rope = comparison["control"], comparison["rope"]
    family = f"the comparisons with {control}" if control else "all pairs"
    adjusted = f", with Holm's adjustment over {family} (Holm, 1979)" * (len(comparison["models"]) > 2)
    sentences = [f"Pairwise tests were two-sided at a level of {comparison['alpha']:g}{adjusted}."]
    if rope is not None:
        sentences.append(
            f"Posterior probabilities used a region of practical equivalence of ±{rope:g} "
            "(Benavoli et al., 2017)."
        )
    return sentences


def _over_datasets(comparison: Comparison) -> list[str]:
    blocks = comparison["blocks"]
    sentences = [
        f"Across the {len(blocks)} data sets we used Friedman's test on the ranks, with the Iman-Davenport "
        "statistic, and compared pairs by the Wilcoxon signed-rank test (Demšar, 2006), with "
        "Pratt's rule for zero differences."
    ]
    if any(len(block) > 1 for block in blocks.values()):
        sentences.append("A data set and its noisy copies were averaged and counted once.")
    if comparison["failed"]:
        sentences.append("A missing score took the worst rank and counted as the largest loss.")
    tukey = "" if comparison["tukey"]["reason"] else " and Tukey's test with data sets as blocks"
    return [*sentences, f"We also give Nemenyi's critical difference{tukey} (Lim et al., 2000)."]


def _software(results: StoredResults) -> list[str]:
    versions = results.manifest.get("versions", {})
    of_models = [name for name in versions if name not in ("python", "numpy", "scipy", "pandas")]
    names = dict.fromkeys(["foldwise", "scikit-learn", *of_models])
    used = [f"{name} {versions[name]}" for name in names if name in versions] or ["foldwise"]
    return [f"We used {join_names(used, len(used))}, with the random seed {results.settings.seed}."]
