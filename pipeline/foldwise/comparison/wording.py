# FORWARDER: use scoring.methods.statistical_tests()
from foldwise.scoring.methods import statistical_tests

TEST_NAMES = {name: test.title for name, test in statistical_tests().items()} | {"wilcoxon": "", "none": ""}
