"""Least squares on a changing set of terms. The inverse of the Gram matrix is updated as terms come and go."""

import numpy as np

from gsa.arrays import Floats, Integers, Mask
from gsa.metamodel.sparse import _updates, tuning
from gsa.metamodel.sparse.dictionary import Basis


class LeastSquares:
    """target = coefficients @ columns + residuals, with a row of `columns` a term. Term 0 is the constant.

    The arrays change in place: copy what must outlast the next update.
    """

    def __init__(self, basis: Basis, target: Floats, capacity: int) -> None:
        self.basis, self.n = basis, len(target)
        self.residuals, self.rounded = np.empty(self.n), np.empty(self.n, np.float32)
        terms, columns = np.empty((capacity, basis.order), int), np.empty((capacity, self.n), np.float32)
        terms[0], columns[0] = -1, 1
        self._store = _updates.FitArrays(terms, columns, np.zeros(capacity), self.residuals, self.rounded)
        self._adopt(np.full((1, 1), 1 / self.n), 0.0)
        self.retarget(target)

    def __len__(self) -> int:
        return len(self.inverse)

    @property
    def room(self) -> int:
        return len(self._store.terms) - len(self.inverse)

    @property
    def extra_squares(self) -> Floats:
        """The rise in the sum of squares were each term left out."""
        return self.coefficients**2 / np.abs(self.inverse.diagonal())

    def retarget(self, target: Floats) -> None:
        total, self.squares = _updates.restart(self._store, self.inverse, target)
        self.spread = max(total / self.n, 1e-30)

    def add(self, terms: Integers) -> None:
        if len(terms := terms[: self.room]):
            table, has_ties = self.basis.table, self.basis.dictionary.has_ties
            self._adopt(*_updates.extend(self._store, self.inverse, self.squares, table, terms, has_ties))

    def prune(self, penalties: Floats, most: int) -> None:
        """Drop the terms whose extra sum of squares is below their penalty, and the weakest beyond the `most`."""
        self._adopt(*_updates.prune(self._store, self.inverse, self.squares, penalties, most))

    def remove(self, unwanted: Mask) -> None:
        self.prune(np.where(unwanted, 1e100, 0), len(self))

    def smooth(self, noise: float) -> None:
        """Give each coefficient c the prior variance c^2, near which its marginal likelihood peaks."""
        weak = 1 + (self.extra_squares[1:] < tuning.UNSHRUNK * noise).nonzero()[0]
        if len(weak):
            self._adopt(*_updates.shrink(self._store, self.inverse, weak, noise))

    def left_out(self, blocks: Integers | None) -> Floats:
        """Each row's residual with the coefficients refitted without that row, or without its block."""
        if blocks is None:
            return _updates.left_out(self._store, self.inverse)
        errors = np.empty(self.n)
        for block in range(blocks.max() + 1):
            columns, residuals = self.columns[:, blocks == block].astype(float), self.residuals[blocks == block]
            if len(residuals) < len(self):
                hat = columns.T @ self.inverse @ columns
                errors[blocks == block] = np.linalg.solve(np.eye(len(hat)) - hat, residuals)
            else:
                hat, moments = self.inverse @ (columns @ columns.T), self.inverse @ (columns @ residuals)
                errors[blocks == block] = residuals + np.linalg.solve(np.eye(len(hat)) - hat, moments) @ columns
        return errors

    def _adopt(self, inverse: Floats, squares: float) -> None:
        self.inverse, self.squares, size, store = inverse, squares, len(inverse), self._store
        self.terms, self.columns = store.terms[:size], store.columns[:size]
        self.coefficients = store.coefficients[:size]
