"""The papers that the methods come from, for a methods paragraph to cite."""

from typing import NamedTuple


class Reference(NamedTuple):
    """A paper: how a sentence cites it, and its entry in a list of references."""

    citation: str
    text: str


ALPAYDIN_1999 = Reference(
    "Alpaydin, 1999",
    "Alpaydin, E. (1999). Combined 5×2 cv F test for comparing supervised classification learning "
    "algorithms. Neural Computation 11(8), 1885–1892.",
)
BENAVOLI_2017 = Reference(
    "Benavoli et al., 2017",
    "Benavoli, A., Corani, G., Demšar, J. and Zaffalon, M. (2017). Time for a change: a tutorial for "
    "comparing multiple classifiers through Bayesian analysis. Journal of Machine Learning Research "
    "18(77), 1–36.",
)
DELONG_1988 = Reference(
    "DeLong et al., 1988",
    "DeLong, E. R., DeLong, D. M. and Clarke-Pearson, D. L. (1988). Comparing the areas under two or more "
    "correlated receiver operating characteristic curves: a nonparametric approach. Biometrics 44(3), "
    "837–845.",
)
DEMSAR_2006 = Reference(
    "Demšar, 2006",
    "Demšar, J. (2006). Statistical comparisons of classifiers over multiple data sets. Journal of "
    "Machine Learning Research 7, 1–30.",
)
DIETTERICH_1998 = Reference(
    "Dietterich, 1998",
    "Dietterich, T. G. (1998). Approximate statistical tests for comparing supervised classification "
    "learning algorithms. Neural Computation 10(7), 1895–1923.",
)
EFRON_1997 = Reference(
    "Efron and Tibshirani, 1997",
    "Efron, B. and Tibshirani, R. (1997). Improvements on cross-validation: the .632+ bootstrap method. "
    "Journal of the American Statistical Association 92(438), 548–560.",
)
HOLM_1979 = Reference(
    "Holm, 1979",
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics 6(2), 65–70.",
)
LIM_2000 = Reference(
    "Lim et al., 2000",
    "Lim, T.-S., Loh, W.-Y. and Shih, Y.-S. (2000). A comparison of prediction accuracy, complexity, and "
    "training time of thirty-three old and new classification algorithms. Machine Learning 40(3), "
    "203–228.",
)
NADEAU_2003 = Reference(
    "Nadeau and Bengio, 2003",
    "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. Machine Learning 52(3), "
    "239–281.",
)
TSAMARDINOS_2018 = Reference(
    "Tsamardinos et al., 2018",
    "Tsamardinos, I., Greasidou, E. and Borboudakis, G. (2018). Bootstrapping the out-of-sample "
    "predictions for efficient and accurate cross-validation. Machine Learning 107(12), 1895–1922.",
)
