from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import gsa
from redform_core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X = np.random.default_rng(0).uniform(-1, 1, (437, 2))
Y = X.sum(axis=1) + 3 * X.prod(axis=1)
DISTRIBUTIONS = [stats.uniform(-1, 2), stats.uniform(loc=-1, scale=2)]


@parametrize_with_checks([gsa.SSANOVA()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_indices_of_a_flat_output_have_one_row():
    fit = gsa.SSANOVA(distributions=DISTRIBUTIONS, groups={"both": [0, 1]}).fit(X, Y)
    np.testing.assert_allclose(fit.first_order_, [[0.2, 0.2]], atol=0.005)
    np.testing.assert_allclose(fit.total_order_, [[0.8, 0.8]], atol=0.005)
    np.testing.assert_allclose(fit.shapley_, [[0.5, 0.5]], atol=0.005)
    np.testing.assert_allclose(fit.pair_, [[[0, 0.6], [0.6, 0]]], atol=0.005)
    np.testing.assert_allclose(fit.group_first_order_, [[1]], atol=0.005)
    np.testing.assert_allclose(fit.predict(X), Y, atol=0.01)
    lower, upper = fit.first_order_interval_
    assert (lower <= fit.first_order_).all() and (fit.first_order_ <= upper).all() and not fit.dependent_


def test_an_additive_fit_warns_of_what_it_leaves():
    with pytest.warns(UserWarning, match="unexplained"):
        fit = gsa.SSANOVA(order=1, distributions=DISTRIBUTIONS).fit(X, Y)
    np.testing.assert_allclose([fit.r2_, fit.unexplained_], [[0.4], [0.6]], atol=0.1)


def test_nothing_is_learned_before_the_fit():
    with pytest.raises(NotFittedError):
        _ = gsa.SSANOVA().first_order_


def test_pipelines_and_cross_validation_with_failed_runs():
    y = np.where(np.arange(len(Y)) % 10, Y, np.nan)
    pipeline = make_pipeline(StandardScaler(), gsa.SSANOVA())
    assert cross_val_score(pipeline, X, y, cv=3).min() > 0.99
    search = GridSearchCV(pipeline, {"ssanova__order": [1, 2]}, cv=3).fit(X, y)
    assert search.best_params_ == {"ssanova__order": 2}
    assert search.best_estimator_[-1].rows_used_.tolist() == [393]


def test_dependent_inputs():
    x = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 2000)
    fit = gsa.SSANOVA().fit(x, x.sum(axis=1), chains=np.arange(2000) // 100)
    found = [fit.first_order_, fit.total_order_, fit.shapley_, fit.structural_, fit.correlated_]
    np.testing.assert_allclose(np.array(found)[:, 0].T, [[0.75, 0.25, 0.5, 1 / 3, 1 / 6]] * 2, atol=0.025)
    assert fit.dependent_


def test_save_and_load(tmp_path):
    x = pd.DataFrame(X, columns=["a", "b/c"]).assign(kind=np.resize(["low", "high"], len(X)))
    y = pd.DataFrame({"y": Y + (x["kind"] == "low"), "positive": np.exp(X[:, 0]), "fixed": 1.0})
    fit = gsa.SSANOVA(2, distributions=[*DISTRIBUTIONS, None], groups={"g": ("a", "kind")}).fit(x, y)
    fit.save(tmp_path / "fit.nc")
    loaded = gsa.SSANOVA.load(tmp_path / "fit.nc")
    np.testing.assert_array_equal(loaded.predict(x), fit.predict(x))
    np.testing.assert_array_equal(loaded.total_order_interval_, fit.total_order_interval_)
    assert list(loaded.feature_names_in_) == list(x)
    np.testing.assert_array_equal(loaded.fit(x, y).group_total_order_, fit.group_total_order_)


def test_another_file_is_neither_loaded_nor_overwritten(tmp_path):
    (path := tmp_path / "notes.nc").write_text("mine")
    with pytest.raises(InputError, match="not a redform estimator"):
        gsa.SSANOVA.load(path)
    with pytest.raises(InputError, match="exists"):
        gsa.SSANOVA().fit(X, Y).save(path)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_every_format_still_opens(version):
    """The file holds a fit of y = a + 2 b + 3 a b on (-1, 1), whose terms have the variances 1/3, 4/3 and 1."""
    loaded = gsa.SSANOVA.load(Path(__file__).with_name(f"estimator_format_{version}.nc"))
    np.testing.assert_allclose(loaded.first_order_, [[1 / 8, 1 / 2]], atol=1e-3)
    np.testing.assert_allclose(loaded.predict(pd.DataFrame({"a": [0.5], "b": [-0.5]})), [-1.25], atol=1e-3)
    assert loaded.order == 2 and loaded.distributions.support() == (-1, 1)
