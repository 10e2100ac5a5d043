"""The metamodel as a scikit-learn regressor."""

import json
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from gsa.anova import Anova, fit_anova
from redform_core import storage
from redform_core.errors import InputError

_KIND, _FORMAT = "estimator", 3


def _learned(name: str) -> Any:
    """The attribute `name` of the fitted `Anova`, without its labels."""

    def read(self: "SSANOVA") -> NDArray[Any]:
        check_is_fitted(self)
        return np.asarray(getattr(self.anova_, name))

    return property(read, doc=getattr(Anova, name).__doc__)


class SSANOVA(RegressorMixin, BaseEstimator):
    """The functional ANOVA Y = f0 + sum f_i(x_i) + sum f_ij(x_i, x_j) + ..., with its sensitivity indices.

    `method` is "sparse", a stepwise sparse polynomial expansion, or "ssanova", a smoothing-spline ANOVA; `method_`
    names what made the fit. `order` is the highest order of term allowed, by default 6 or 3; terms are selected.

    `distributions` holds a frozen SciPy distribution for each input, or None for the sample's own. `scale` is "auto",
    "raw" or "log", and `smoothing` "gml" or "gcv". `groups` maps a name to its inputs, and `categorical` lists inputs
    whose numbers are only labels.

    Indices are arrays (outputs, inputs), also for a flat y. An interval is (2, outputs, inputs): lower, then upper.
    `anova_` holds the same with labels, and the fitted effects. Rows with NaN or infinity are counted and left out.
    """

    first_order_ = _learned("first_order")
    total_order_ = _learned("total_order")
    shapley_ = _learned("shapley")
    pair_ = _learned("pair")
    group_first_order_ = _learned("group_first_order")
    group_total_order_ = _learned("group_total_order")
    first_order_interval_ = _learned("first_order_interval")
    total_order_interval_ = _learned("total_order_interval")
    shapley_interval_ = _learned("shapley_interval")
    pair_interval_ = _learned("pair_interval")
    group_first_order_interval_ = _learned("group_first_order_interval")
    group_total_order_interval_ = _learned("group_total_order_interval")
    structural_ = _learned("structural")
    correlated_ = _learned("correlated")
    r2_ = _learned("r2")
    unexplained_ = _learned("unexplained")
    constant_ = _learned("constant")
    rows_used_ = _learned("rows_used")

    def __init__(
        self,
        order: int | None = None,
        *,
        method: str = "sparse",
        distributions: Any = None,
        scale: str = "auto",
        smoothing: str = "gml",
        groups: Mapping[str, Sequence[Any]] | None = None,
        categorical: Sequence[Any] | None = None,
        confidence: float = 0.95,
        rng: int | np.random.Generator | None = 0,
    ) -> None:
        self.order = order
        self.method = method
        self.distributions = distributions
        self.scale = scale
        self.smoothing = smoothing
        self.groups = groups
        self.categorical = categorical
        self.confidence = confidence
        self.rng = rng

    def fit(self, X: ArrayLike, y: ArrayLike, chains: ArrayLike | None = None) -> Self:
        """Fit every column of y. `chains` labels each row's chain or block. The fit's notes come as warnings."""
        X = self._checked(X)
        validate_data(self, X, y, skip_check_array=True)
        if not isinstance(y, pd.DataFrame | pd.Series):
            y = check_array(y, ensure_2d=False, ensure_all_finite=False, input_name="y")
        self._adopt(fit_anova(X, y, chains=chains, **self.get_params(deep=False)), flat=np.ndim(y) == 1)
        for note in self.anova_.notes:
            warnings.warn(note, stacklevel=2)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Shaped as y was, and NaN for a row with a missing input.

        Beyond the range of the sample the functions go on smoothly, and soon mean nothing.
        """
        check_is_fitted(self)
        X = self._checked(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        values = self.anova_.predict(X).to_numpy(copy=True)
        return values[:, 0] if self._flat else values

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The mean R² of the outputs. As in `fit`, rows with NaN or infinity are left out."""
        from sklearn.metrics import r2_score

        predicted = self.predict(X)
        weights = np.ones(len(predicted)) if sample_weight is None else np.asarray(sample_weight)
        truths, predictions = (np.asarray(each, float).reshape(len(weights), -1).T for each in (y, predicted))
        scores = []
        for true, found in zip(truths, predictions, strict=True):
            rows = np.isfinite(true) & np.isfinite(found)
            scores.append(r2_score(true[rows], found[rows], sample_weight=weights[rows]))
        return float(np.mean(scores))

    def save(self, path: str | Path) -> None:
        """Store the fit and the settings as netCDF. A Generator, or a distribution not of SciPy, is stored as None."""
        check_is_fitted(self)
        tree = self.anova_.to_tree()
        tree.attrs.update(
            settings=json.dumps(self.get_params(deep=False), default=_encode),
            flat=int(self._flat),
            named=int(hasattr(self, "feature_names_in_")),
        )
        storage.write(tree, path, _KIND, _FORMAT)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """The estimator that `save` stored. Loading runs no code from the file."""
        tree = storage.read(path, _KIND, _FORMAT)
        estimator = cls(**json.loads(tree.attrs["settings"], object_hook=_decode))
        estimator._adopt(Anova.from_tree(tree), flat=bool(tree.attrs["flat"]))
        if tree.attrs["named"]:
            estimator.feature_names_in_ = np.array(estimator.anova_.inputs, dtype=object)
        return estimator

    def _adopt(self, anova: Anova, flat: bool) -> None:
        self.anova_ = anova
        self.n_features_in_ = len(anova.inputs)
        self.method_ = anova.method
        self.dependent_ = anova.dependent
        self._flat = flat

    def _checked(self, X: ArrayLike) -> Any:
        """A DataFrame goes to the fit as it is, since its columns of text are categories."""
        if isinstance(X, pd.DataFrame):
            return X
        return check_array(X, dtype="numeric" if self.categorical is None else None, ensure_all_finite=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags


def _encode(value: Any) -> Any:
    """What JSON holds of a setting that it has no type for."""
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        return value.tolist()
    if isinstance(value, set | range):
        return list(value)
    family = getattr(value, "dist", None)
    name = getattr(family, "name", "")
    if name and type(family) is type(getattr(stats, name, None)):
        return {"scipy law": name, "args": value.args, "kwds": value.kwds}
    return None


def _decode(stored: dict[str, Any]) -> Any:
    if stored.keys() != {"scipy law", "args", "kwds"}:
        return stored
    family = getattr(stats, stored["scipy law"], None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise InputError(f"The file names the distribution '{stored['scipy law']}', which this SciPy does not have.")
    return family(*stored["args"], **stored["kwds"])
