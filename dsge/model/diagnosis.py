"""Why one draw has its status, in words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dsge.solver.status import STATUS_MEANINGS
from dsge.specification import Equation

_LISTED = 20


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    status: str
    steady_state: pd.Series
    """Where none was found, the point that was rejected."""
    faults: list[tuple[int, Equation, float]]
    """The equations that do not hold or have no derivative, each with its number and residual."""
    roots: np.ndarray
    """The generalised eigenvalues, by rising modulus."""
    forward: int
    """The number of variables with a lead, auxiliaries included. Determinacy needs as many unstable roots."""
    criterion: float

    @property
    def unstable(self) -> int:
        return int((np.abs(self.roots) >= self.criterion).sum())

    @property
    def roots_at_fault(self) -> np.ndarray:
        """The roots nearest the unit circle that would have to cross it. After a rank failure, all unstable ones."""
        stable, wanted = len(self.roots) - self.unstable, len(self.roots) - self.forward
        if self.status == "rank_failure":
            return self.roots[stable:]
        return self.roots[min(stable, wanted) : max(stable, wanted)]

    def __repr__(self) -> str:
        lines = [f"{self.status.replace('_', ' ').capitalize()}. {STATUS_MEANINGS[self.status]}"]
        if self.status in ("determinate", "indeterminate", "explosive", "rank_failure"):
            lines.append(
                f"Eigenvalues above {self.criterion:.10g} in modulus: {self.unstable} of {len(self.roots)}."
                f" Forward-looking variables: {self.forward}."
            )
            lines += _listed("Roots at fault:", [_root(root) for root in self.roots_at_fault])
        if len(undefined := self.steady_state.index[~np.isfinite(self.steady_state)]):
            lines.append(f"Not a real number in the steady state: {', '.join(undefined)}.")
        faults = sorted(self.faults, key=lambda fault: -np.nan_to_num(abs(fault[2]), nan=np.inf))
        return "\n".join(lines + _listed("Equations at fault:", [_fault(*fault) for fault in faults]))


def _listed(title: str, items: list[str]) -> list[str]:
    more = [f"  and {len(items) - _LISTED} more"] if len(items) > _LISTED else []
    return [title, *(f"  {item}" for item in items[:_LISTED]), *more] if items else []


def _root(root: complex) -> str:
    return f"{root:.6g} (modulus {abs(root):.6g})" if root.imag else f"{root.real:.6g}"


def _fault(number: int, equation: Equation, residual: float) -> str:
    name = f" '{equation.name}'" if equation.name else ""
    return f"equation {number}{name} ({equation.place}): residual {residual:.6g}"
