"""The variables and shocks of a solved model, given all the data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dsge.likelihood.kalman import StateSpaceBatch, first_covariance
from dsge.likelihood.state_space import StateSpace
from dsge.model import Model


@dataclass(frozen=True)
class Smoothed:
    """Each has a row for each period of the data."""

    variables: pd.DataFrame
    """With the steady state added, but not the observation trends."""
    shocks: pd.DataFrame
    measurement_errors: pd.DataFrame
    """NaN where the observation is missing."""


def smooth_system(
    model: Model,
    system: StateSpaceBatch,
    steady_state: np.ndarray,
    data: pd.DataFrame,
    lik_init: int,
    rng: np.random.Generator | int | None,
) -> Smoothed:
    """The means for the one draw in `system`, or with `rng` a random path.

    The smoother's state is (s(t-1), e(t)), of which every variable is a linear function. So `lik_init` gives the
    distribution of the states before the first period; for 4, the unconditional one.
    """
    lik_init = 1 if lik_init == 4 else lik_init
    policy, states = system.policy[0], len(system.states)
    transition, noise, start, diffuse = np.zeros((4, policy.shape[1], policy.shape[1]))
    transition[:states], noise[states:, states:] = policy[system.states], system.shock_covariance[0]
    start[:states, :states], diffuse[:states, :states] = (
        m[0] for m in first_covariance(system, system.states, lik_init)
    )
    deviations = data - system.means(len(data))[0]
    mean = np.zeros(policy.shape[1])
    if system.initial is not None:
        mean[:states] = system.initial[0]
    space = StateSpace(
        design=policy[system.observed],
        observation_covariance=system.error_covariance[0],
        transition=transition,
        state_covariance=noise,
        initial_mean=mean,
        initial_covariance=start + noise,
        initial_diffuse=diffuse,
    )
    path = space.smooth(deviations) if rng is None else space.draw(deviations, rng)
    return Smoothed(
        pd.DataFrame(steady_state + path @ policy[: len(steady_state)].T, data.index, model.variables),
        pd.DataFrame(path[:, states:], data.index, model.shocks),
        deviations - path @ policy[system.observed].T,
    )
