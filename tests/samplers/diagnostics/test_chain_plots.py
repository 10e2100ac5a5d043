import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import samplers
from samplers import plots

NAMES = ("a", "$b_{$")


@pytest.fixture
def chains():
    plt.switch_backend("agg")
    draws = np.random.default_rng(0).normal(size=(40, 200, 2))
    draws[30:, :, 0] += 8
    yield samplers.Chains(draws, np.repeat([0.2 / 30, 0.8 / 10], [30, 10]), NAMES)
    plt.close("all")


def test_densities_respect_the_weights(chains):
    posterior, prior = plots.densities(chains, ["a"], prior={"a": stats.norm(0, 5)})[0, 0].lines
    x, y = posterior.get_data()
    assert y == pytest.approx(0.2 * stats.norm.pdf(x) + 0.8 * stats.norm.pdf(x, 8), abs=0.03)
    assert prior.get_ydata() == pytest.approx(stats.norm.pdf(prior.get_xdata(), 0, 5))


def test_a_density_with_heavy_tails_keeps_its_peak(chains):
    x, y = plots.densities(np.random.default_rng(0).standard_cauchy(200_000))[0, 0].lines[0].get_data()
    assert y == pytest.approx(stats.cauchy.pdf(x), abs=0.01)


def test_traces_show_every_mode(chains):
    assert {round(line.get_ydata().mean()) for line in plots.traces(chains)[0, 0].lines} == {0, 8}


@pytest.mark.parametrize("plot", [plots.autocorrelations, plots.cross_correlations, plots.confidence_ellipse])
def test_names_stay_text(chains, plot):
    ax = np.ravel(plot(chains))[-1]
    ax.figure.canvas.draw()
    assert NAMES[1] in ax.get_title() + ax.get_ylabel()


def test_marginals_of_an_integral(chains):
    integral = samplers.integrate(lambda x: stats.gamma.logpdf(x[:, 0], 3), [[0, np.inf]], 500)
    posterior, normal = plots.marginals(integral)[0, 0].lines
    assert posterior.get_ydata() == pytest.approx(stats.gamma.pdf(posterior.get_xdata(), 3), abs=0.01)
    assert normal.get_ydata() == pytest.approx(stats.norm.pdf(normal.get_xdata(), 2, np.sqrt(2)), abs=1e-3)
