"""A resampling scheme with its own test, in one file."""

import numpy as np
from scipy import stats

from foldwise.references import Reference
from foldwise.resampling.scheme import Folds, Scheme, Traits, register
from foldwise.resampling.split import Split
from foldwise.resampling.split_tests import SplitTest
from foldwise.stats.student import Estimate

STUDENT = Reference("Student, 1908", "Student (1908). The probable error of a mean. Biometrika 6(1), 1–25.")


class PlainT(SplitTest):
    def estimate(self, scores, dependence):
        return Estimate(scores.mean(axis=-1), stats.sem(scores, axis=-1), scores.shape[-1] - 1)


PLAIN_T = PlainT("plain_t", "plain t test", "the uncorrected t test", (STUDENT,))


@register
class Stripes(Scheme):
    name = "stripes"

    stripes: Folds = 4

    @property
    def traits(self):
        return Traits(test=PLAIN_T, time_ordered=False, caveat="Stripes are only a toy.")

    def split(self, inputs, random):
        stripe = inputs.unit_of_row % self.stripes
        return [Split(inputs.rows, np.flatnonzero(stripe == fold), fold=fold) for fold in range(self.stripes)]

    def describe(self, inputs, formal):
        return f"{self.stripes} interleaved stripes"
