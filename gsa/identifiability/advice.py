"""What would help: a further observed variable, or parameters that are fixed instead of estimated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gsa.identifiability.information import WEAK, Observation, bounds, information_roots, observe
from gsa.identifiability.local_analysis import LocalAnalysis, Point
from gsa.identifiability.rank import rank_test
from gsa.identifiability.spectrum import ADDED_ERROR, Spectrum, transfer
from redform_core.parallel import serial_blas


@dataclass(frozen=True)
class FurtherVariables:
    """Measures the worth of candidates at one point. Each has a measurement error, so there is still a likelihood."""

    analysis: LocalAnalysis
    point: Point
    scales: np.ndarray
    names: Sequence[str]
    zero: float
    """The limit for zero of the rank test at the point."""

    def __call__(self, candidates: list[int]) -> list[tuple[int, float, str, float]]:
        """For each: the failures of rank that it removes, the mean gain, who gains most, and that gain.

        A gain is the fall in a standard deviation from (information + 1 / scale^2)^-1, which exists whatever the rank.
        """
        options, count = self.analysis.options, len(self.analysis.observed)
        system = self.point.model.measured.rows([*self.analysis.observed, *candidates])
        factors, grid = transfer(system, self.analysis.grid), self.analysis.grid

        def examine(rows: list[int], noise: np.ndarray) -> tuple[int, Observation]:
            observed, spectrum = system.rows(rows), Spectrum(factors.rows(rows), grid, noise)
            test = rank_test(self.analysis.with_means(observed, spectrum.jacobian()), self.point.sizes, self.zero)
            return test.deficiency, observe(observed, spectrum)

        def deviations(observations: list[Observation]) -> np.ndarray:
            roots = information_roots(observations, options.periods, bool(options.prefilter))
            return np.array([bounds(np.vstack([root * self.scales, np.eye(len(root))])) for root in roots])

        deficiency, present = examine(list(range(count)), np.zeros(count))
        noise = np.append(present.noise, ADDED_ERROR**2)
        found = [examine([*range(count), count + position], noise) for position in range(len(candidates))]
        ratios = np.minimum(deviations([observation for _, observation in found]) / deviations([present]), 1.0)
        return [
            (max(deficiency - left, 0), 1 - np.exp(np.log(r).mean()), self.names[int(r.argmin())], 1 - r.min())
            for (left, _), r in zip(found, ratios, strict=True)
        ]


@serial_blas()
def parameters_to_fix(names: Sequence[str], redundant: list[int], roots: Sequence[np.ndarray]) -> pd.DataFrame:
    """The `redundant` ones, and then the weakest, one at a time, until none is weak at the median of `roots`.

    `roots` are square roots of the information, with each parameter in units of its scale.
    """
    rows = [(names[column], "unidentified", 0.0) for column in sorted(redundant)]
    kept = [column for column in range(len(names)) if column not in redundant]
    while len(roots) and kept:
        strength = np.median(1 / bounds(np.array(roots)[:, :, kept]), axis=0)
        if strength.min() >= WEAK:
            break
        rows.append((names[kept.pop(int(strength.argmin()))], "weak", strength.min()))
    return pd.DataFrame(rows, columns=["parameter", "reason", "strength"]).set_index("parameter")
