"""Which parameters vary, and between which ends."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gsa.mapping.options import Options
from redform.errors import InputError, require_known
from redform.values import Band

if TYPE_CHECKING:
    from dsge import Model, Prior, Priors

Row = tuple[float, float, str]
"""lower, upper, law"""
_DEFAULT_WIDTH = 0.1
_WIDE = 50  # prior standard deviations, or means where those are infinite


@dataclass
class Space:
    """Where independent draws are taken, and what the user should know about it."""

    description: str
    centre: dict[str, float] = field(default_factory=dict)
    """The point around which they are taken, if it is not the calibration."""
    rows: dict[str, Row] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def priors_of(model: "Model", options: Options) -> "Priors":
    return model.priors if options.prior_trunc is None else model.priors.truncated(options.prior_trunc)


def calibration(model: "Model") -> dict[str, float]:
    """The value of all that can vary: parameters, shock sizes, and whatever else has a prior."""
    found = {f"SE_{shock}": 0.0 for shock in model.shocks}
    for covariance in (model.specification.shock_covariance, model.specification.measurement_errors):
        found |= {f"SE_{name}": value for name, value in covariance.stderr.items()}
        for (a, b), value in covariance.correlation.items():
            found[f"CORR_{b}_{a}" if f"CORR_{b}_{a}" in model.priors.names else f"CORR_{a}_{b}"] = value
    found |= model.parameters
    for name, start in model.priors.initial.items():
        if math.isnan(found.get(name, math.nan)) or (name.startswith("SE_") and found[name] == 0):
            found[name] = start
    return found


def _varied(model: "Model", options: Options, notes: list[str]) -> list[str]:
    """`vary`, or else what has a prior, or else every parameter that is free to move; and whatever has a `range`."""
    chosen = list(options.vary if options.vary != (":",) else ()) or list(model.priors.names)
    if not chosen or options.vary == (":",):
        chosen += _free_parameters(model, {*chosen, *(options.range or {})}, notes)
    chosen = list(dict.fromkeys([*chosen, *(options.range or {})]))
    require_known(chosen, calibration(model), "parameter")
    return chosen


def _free_parameters(model: "Model", named: set[str], notes: list[str]) -> list[str]:
    """Those that matter, less those that the model ties down. One that the user has `named` varies in any case."""
    idle = {*model.unused_parameters, *(name for name, value in model.parameters.items() if not math.isfinite(value))}
    derived = {each.name for each in model.specification.derived_parameters} - named
    free = [name for name in model.parameters if name not in idle and not (model.recompute and name in derived)]
    held = {
        "the model compares them for equality, as switches": model.switches,
        "there is no steady state if one moves alone, up or down": _tied(model, free),
    }
    for reason, names in held.items():
        if names := [name for name in free if name in names and name not in named]:
            notes.append(f"Held fixed, since {reason}: {', '.join(names)}. Name one in vary to draw it.")
            free = [name for name in free if name not in names]
    if apart := [name for name in free if name in derived]:
        notes.append(
            f"Assigned from other parameters outside the model block, yet drawn on their own: {', '.join(apart)}. "
            "Use --recompute (recompute=True in Python) to make them follow those instead."
        )
    return free


def _tied(model: "Model", names: list[str]) -> list[str]:
    """The parameters that an identity or a normalisation pins: each is moved a third of the way to either end."""
    centre = np.array([model.parameters[name] for name in names])
    ends = np.reshape([_near_calibration(name, model.parameters[name]) for name in names], (-1, 2))
    down, up = (centre + np.diag(end - centre) / 3 for end in ends.T)
    found = model.has_steady_state(pd.DataFrame(np.vstack([centre, down, up]), columns=names))
    stuck = ~found[1:].reshape(2, -1).any(axis=0) & found[0]
    return [name for name, is_stuck in zip(names, stuck, strict=True) if is_stuck]


def prior_space(model: "Model", options: Options) -> Space:
    """The prior's range or law where there is one, and a tenth around the calibration elsewhere."""
    priors, centre = priors_of(model, options), calibration(model)

    def row(name: str) -> Row:
        if name not in priors.names:
            return *_near_calibration(name, centre[name]), "uniform"
        if (prior := priors[name]).shape is not None and not options.prior_range:
            return prior.lower, prior.upper, "prior"
        if math.isinf(prior.upper - prior.lower):
            raise InputError(
                f"{name} is estimated, but has no finite range to draw from. Give it bounds or a prior in "
                f"estimated_params, set a range ({name}=LOWER:UPPER), or use neighborhood_width."
            )
        return prior.lower, prior.upper, "uniform"

    space = Space("uniform over the prior ranges" if len(priors) else "uniform around the calibration")
    _fill(space, model, options, row)
    if any(law == "prior" for *_, law in space.rows.values()):
        space.description = "from the prior distributions"
    if options.range:
        space.description += f", with the given ranges for {', '.join(options.range)}"
    space.notes += _prior_notes([name for name in space.rows if name not in (options.range or {})], priors, options)
    return space


def _prior_notes(names: list[str], priors: "Priors", options: Options) -> Iterator[str]:
    if around := [name for name in names if name not in priors.names]:
        who = f"With no prior, each of {', '.join(around)}" if len(priors) else "No parameter has a prior, so each"
        yield (
            f"{who} varies by 10% around its calibration, and one that lies in (0, 1) stays inside it. "
            "Use vary to pick parameters, and range to set a range."
        )
    if options.prior_range and (wide := [name for name in names if name not in around and _is_wide(priors[name])]):
        yield (
            f"The ranges of {', '.join(wide)} reach far into the priors' tails: {wide[0]} is uniform from "
            f"{priors[wide[0]].lower:.3g} to {priors[wide[0]].upper:.3g}. "
            "prior_range=0 draws from the prior distributions instead."
        )


def _is_wide(prior: "Prior") -> bool:
    return prior.shape is not None and prior.upper - prior.lower > _WIDE * min(prior.std, abs(prior.mean) or math.inf)


def neighbourhood(model: "Model", options: Options, mode: dict[str, float]) -> Space:
    """theta +- width * |theta|, cut to the prior's bounds. theta is from the `mode`, or else the calibration."""
    priors, centre, width = priors_of(model, options), calibration(model) | mode, options.neighborhood_width
    space = Space(f"uniform within {100 * width:g}% of the {'mode' if mode else 'calibration'}", mode)

    def row(name: str) -> Row:
        lower, upper = _around(name, centre[name], width)
        if name in priors.names and priors[name].lower <= centre[name] <= priors[name].upper:
            return max(lower, priors[name].lower), min(upper, priors[name].upper), "uniform"
        if name in priors.names:
            space.notes.append(f"{name} = {centre[name]:g} lies outside its prior's bounds, so they do not cut it.")
        return lower, upper, "uniform"

    return _fill(space, model, options, row)


def posterior_space(model: "Model", options: Options, draws: pd.DataFrame) -> Space:
    """The central 99% of each parameter's posterior draws."""

    def row(name: str) -> Row:
        require_known([name], draws.columns, "estimated parameter")
        lower, upper = draws[name].quantile([0.005, 0.995])
        return lower, upper, "uniform"

    space = Space("independent and uniform over the posterior's 99% ranges", draws.mean().to_dict())
    return _fill(space, model, options, row)


def _fill(space: Space, model: "Model", options: Options, row: Callable[[str], Row]) -> Space:
    """Give each parameter that varies its stated range, or else its `row`."""
    stated, fixed = options.range or {}, []
    for name in _varied(model, options, space.notes):
        lower, upper, law = (*stated[name], "uniform") if name in stated else row(name)
        if name in stated and math.isinf(upper - lower):
            raise InputError(f"The range of {name} is {lower:g} to {upper:g}. Give two finite ends.")
        if lower == upper:
            fixed.append(name)
        else:
            space.rows[name] = lower, upper, law
    if fixed:
        space.notes.append(f"Held fixed, since a share of zero is no range: {', '.join(fixed)}. Set one with range.")
    if not space.rows:
        reasons = " ".join(note for note in space.notes if note.startswith("Held fixed")) or "The model uses none."
        raise InputError(f"No parameter can vary. {reasons}")
    return space


def _around(name: str, value: float, width: float) -> Band:
    if not math.isfinite(value):
        raise InputError(f"{name} has no finite value to vary around. Give it one, or a range ({name}=LOWER:UPPER).")
    return value - width * abs(value), value + width * abs(value)


def _near_calibration(name: str, value: float) -> Band:
    """A value in (0, 1) goes at most nine tenths of the way to 1, where variances and multipliers explode."""
    lower, upper = _around(name, value, _DEFAULT_WIDTH)
    return lower, min(upper, value + 0.9 * (1 - value)) if 0 < value < 1 else upper
