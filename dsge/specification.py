"""A model as plain data: what the readers produce and the solver consumes.

The equations are `E g(y(+1), y, y(-1), u; X) = 0`. Auxiliary variables have already absorbed longer leads and
lags, and all leads and lags of shocks. Expressions are SymEngine's, over the symbols that `symbol` makes.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import symengine as se

from dsge.errors import Place
from dsge.file_options import FileOptions

if TYPE_CHECKING:
    from dsge.priors import Priors

Expression = Any
"""A SymEngine expression."""
Timing = Literal[-1, 0, 1, "steady"]


def symbol(name: str, timing: Timing = 0) -> Expression:
    """A variable at a date or at its steady state. Parameters, shocks and temporary names have timing 0."""
    return se.Symbol(name if timing == 0 else f"{name}({timing})")


def covariance_symbols(shocks: tuple[str, ...]) -> list[Expression]:
    """The entries of the shocks' covariance matrix."""
    return [se.Symbol(f"cov({a}, {b})") for a in shocks for b in shocks]


@dataclass(frozen=True)
class Equation:
    residual: Expression
    place: Place
    name: str = ""


@dataclass(frozen=True)
class Assignment:
    """`name = value`. A run of assignments is evaluated in order, and may set a name twice."""

    name: str
    value: Expression
    place: Place


@dataclass(frozen=True)
class Call:
    """`[names] = function(arguments)`, a user's Python function of floats among a run of assignments."""

    names: tuple[str, ...]
    function: Callable[..., Any]
    arguments: tuple[Expression, ...]
    place: Place


@dataclass(frozen=True)
class Command:
    """A computing command. Option values are floats, strings, lists of those, or True for a bare flag.

    `(a, b)` is ["a", "b"], `[-inf 0]` is [-inf, 0.0], and `(:)` is [":"].
    """

    name: str
    options: Mapping[str, Any]
    variables: tuple[str, ...]
    place: Place
    calibration: int = 0
    """The position of the first command that has the same calibration as this one."""
    standing: FileOptions = field(default_factory=FileOptions, repr=False)
    """The options with which it runs: its own, and those that earlier statements have set."""


@dataclass(frozen=True)
class Restriction:
    """A line of `irf_calibration` or `moment_calibration`: met if the value is strictly inside in any period.

    An "irf" is the response of `variable` to the shock `other`, with period 1 the impact. A "moment" is
    corr(variable(t), other(t + period)), or the variance where the two are the same and the period is 0.
    """

    kind: Literal["irf", "moment"]
    variable: str
    other: str
    periods: tuple[int, ...]
    lower: float
    upper: float
    relative: bool = False


@dataclass(frozen=True)
class Covariance:
    """Calibrated second moments of shocks or measurement errors. Whatever is not listed is zero.

    They are kept as standard deviations and correlations, so that a draw of one leaves the others alone. As in
    Dynare, a pair that the file gives as a covariance keeps that covariance instead.
    """

    stderr: Mapping[str, float] = field(default_factory=dict)
    correlation: Mapping[tuple[str, str], float] = field(default_factory=dict)
    fixed: Mapping[tuple[str, str], float] = field(default_factory=dict)
    """The covariances of those pairs. `correlation` has their value at the calibration."""


@dataclass(frozen=True)
class Planner:
    """Optimal policy. The multipliers are among the auxiliaries, and the equations end with the planner's conditions.

    Without `commitment` those conditions have no dates, and the solution need not satisfy them.
    """

    commitment: bool
    instruments: tuple[str, ...]
    multipliers: tuple[str, ...]
    """With the auxiliaries that hold their leads and lags."""
    choices: tuple[str, ...]
    """The variable of each condition."""
    linear: bool
    """Whether the conditions are linear."""


@dataclass(frozen=True)
class SimpleRule:
    """What `osr` optimises: it moves `parameters` to minimise the sum of weights[a, b] cov(a, b)."""

    parameters: tuple[str, ...] = ()
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """A parameter that is not listed is unbounded."""
    weights: Mapping[tuple[str, str], float] = field(default_factory=dict)
    """(a, a) weights a variance. As in Dynare, (a, b) counts the covariance once, and (b, a) would count it again."""


@dataclass(frozen=True)
class Specification:
    name: str
    variables: tuple[str, ...]
    shocks: tuple[str, ...]
    parameters: Mapping[str, float]
    """The calibration; NaN for a parameter without a value."""
    equations: tuple[Equation, ...]
    """One for each variable and auxiliary."""
    priors: "Priors"
    auxiliaries: tuple[str, ...] = ()
    logs: tuple[str, ...] = ()
    """The variables that `var(log)` adds. They are logs already, so `loglinear` leaves them as they are."""
    lagged: tuple[str, ...] = ()
    """Every variable or auxiliary that is a state, even if its lag cancels or is only implied."""
    state_labels: Mapping[str, str] = field(default_factory=dict)
    """What the lag of an auxiliary is called as a column of T: "x(-2)" or "e(-1)"."""
    auxiliary_steady_state: tuple[Assignment, ...] = ()
    """The auxiliaries' steady state, from that of the declared variables."""
    linear: bool = False
    steady_state_model: tuple[Assignment | Call, ...] | None = None
    """The closed form. It may set parameters and temporary names; variables it leaves out keep their initial value."""
    initial_values: tuple[Assignment, ...] = ()
    """`initval`: first guesses of variables, and steady-state values of shocks. The rest are zero."""
    static_equations: Mapping[int, Equation] = field(default_factory=dict)
    """By position: the `[static]` twin that stands in for a `[dynamic]` equation in the steady state."""
    functions: Mapping[str, Callable[..., float]] = field(default_factory=dict)
    """The user's Python functions, which appear in expressions as SymEngine function symbols."""
    derived_parameters: tuple[Assignment, ...] = ()
    """Parameters assigned from other parameters outside the model block. By default they do not follow draws."""
    shock_covariance: Covariance = field(default_factory=Covariance)
    measurement_errors: Covariance = field(default_factory=Covariance)
    observed: tuple[str, ...] = ()
    observation_trends: Mapping[str, Expression] = field(default_factory=dict)
    restrictions: tuple[Restriction, ...] = ()
    planner: Planner | None = None
    osr: SimpleRule | None = None
    """None unless the file has `osr_params`, `osr_params_bounds` or `optim_weights`."""
    filter_initial_state: Mapping[str, Expression] = field(default_factory=dict)
    """By state, named as a column of T: its level before the first period, from parameters and steady states."""
    prior_restrictions: Call | None = None
    """What NAME_prior_restrictions.m adds to the log prior, from parameters, variables and `covariance_symbols`."""
    supplied: Mapping[str, float] = field(default_factory=dict)
    """The values of `set` that stand for what a driver script would have assigned."""
    commands: tuple[Command, ...] = ()
    final_options: FileOptions = field(default_factory=FileOptions)
    """The options as they stand at the end of the file."""
    chosen_command: Command | None = None
    """The command whose options the model has, if not the default one."""
    calibration: int = 0
    """The position of the command whose calibration this is."""
    reread: Callable[[int], "Specification"] | None = None
    """Gives the file as it stands at another command. None if all commands share one calibration."""
    long_names: Mapping[str, str] = field(default_factory=dict)
    tex_names: Mapping[str, str] = field(default_factory=dict)
    skipped: tuple[tuple[Place, str], ...] = ()
    """The MATLAB statements that were passed over."""
    notes: tuple[str, ...] = ()
    """What the user should know about how the file was read."""
    path: str | None = None
