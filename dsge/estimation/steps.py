"""The steps of one estimation, by method."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import samplers
from dsge.estimation import marginal, saved, starts
from dsge.estimation.completion import completed
from dsge.estimation.mcmc import PosteriorSampler
from dsge.estimation.mode import Mode, best_draws, find_modes, notes_on_modes, other_modes
from dsge.estimation.options import Method
from dsge.priors import Priors
from redform_core.errors import InputError
from samplers.chains import Chains
from samplers.modes import Peak

if TYPE_CHECKING:
    from dsge.estimation.results import Estimate

_RESAMPLED = 4096
_MIN_MODE_MASS = 0.01  # of the highest mode's mass
_MIN_BRIDGE_DRAWS = 500
_FOR_BRIDGING = 3  # a stream of random numbers, after those of `starts`
_HIGHER = 0.1  # a draw this far above the mode, in logs, shows that the search fell short
_QUADRATURE_STARTS, _QUADRATURE_TOLERANCE = 256, 1e-3


class EstimationSteps:
    """`earlier(**options)` gives the estimate that `load_mh_file` and the model's own mode file refer to, if any.

    `listed` are the estimated entries before `set` fixed some. A mode file without names holds those.
    `estimate_type` is passed in, since `Estimate.with_priors` runs these steps and so lies above them.
    """

    def __init__(
        self,
        estimate_type: type["Estimate"],
        sampler: PosteriorSampler,
        earlier: Callable[..., "Estimate | None"],
        notes: list[str],
        listed: Sequence[str] = (),
    ) -> None:
        self.sampler, self.posterior, self.options = sampler, sampler.posterior, sampler.options
        self.estimate_type, self.earlier, self.notes, self.listed = estimate_type, earlier, notes, listed
        self.model, self.names = self.posterior.model, self.posterior.names
        self.densities: dict[str, float] = {}
        self.peaks: list[Peak] = []

    def run(self, method: Method) -> "Estimate":
        self._require_estimable()
        if method == "mode":
            return self._result(self._mode())
        return self._quadrature() if method == "quadrature" else self._sample(method)

    def _sample(self, method: Method) -> "Estimate":
        modes = self.options.mode_files
        known = saved.read_modes(self._beside(modes, "mode_files"), self.names) if modes else None
        old, dropped = self._old_chains(method) if self.options.load_mh_file else (None, 0)
        needs_mode = self.options.mode_compute and (method != "slice" or self.options.slice_initialize_with_mode)
        mode = self._mode() if needs_mode else self._stored_mode()
        if method == "slice":
            chains = old or self.sampler.short_chains(known)
        else:
            known = self._modes_with_mass() if known is None else known
            chains, dropped = self.sampler.as_written(method == "metropolis", mode, known, old, dropped)
        if mode is None or mode.factor is None or (self.options.mode_compute and not needs_mode):
            mode = self._highest(find_modes(self.posterior, best_draws(chains)))
        elif (log_density := chains.log_density.max()) > mode.log_posterior + _HIGHER:
            self.notes.append(f"A draw's log posterior is {log_density:.2f}, above that of the mode that was used.")
        return self._sampled(mode, chains, dropped, known is not None and not chains.mode.any())

    def _require_estimable(self) -> None:
        if not self.names:
            raise InputError("The model has nothing to estimate. Add an estimated_params block.")
        sources, series = self.posterior.sources_of_noise, len(self.posterior.observed)
        if sources < series:
            raise InputError(
                f"{series} series are observed, but only {sources} shocks and measurement errors have a variance, so "
                "the model ties the series together exactly. Add a measurement error, or take a series out of varobs."
            )

    def _mode(self) -> Mode:
        """The stored mode under mode_compute=0; otherwise the best that a search from it, or from the start, finds."""
        stored = self._stored_mode()
        if stored and not self.options.mode_compute:
            return stored
        start = (stored.point if stored else self.posterior.initial).to_numpy()
        if self.options.mode_compute or self.options.mode_file:
            return self._highest(
                find_modes(self.posterior, starts.for_search(self.posterior, start, self.sampler.seed))
            )
        self.notes.append("Under mode_compute=0 the initial values stand in for the mode, without a Hessian.")
        return self._checked(Mode.labelled(self.names, start, np.nan, np.nan), "the initial values")

    def _stored_mode(self) -> Mode | None:
        """`mode_file`. The model's own is written by an earlier estimation, so it need not exist as a file."""
        if not (name := self.options.mode_file):
            return None
        if Path(name).stem == f"{self.model.name}_mode" and not saved.find_file(name, self.model):
            earlier = self.earlier(method="mode", chains=None, burn_in=None, draws=None)
            if earlier is None or earlier.mode is None or list(earlier.mode.point.index) != self.names:
                self.notes.append(f"There is no mode_file {name} yet, so the mode is searched for.")
                return None
            if earlier.origin["posterior"] == self.posterior.fingerprint:
                return earlier.mode
            return Mode.at(find_modes(self.posterior, earlier.mode.point.to_numpy())[0], self.names)
        path = self._beside(name, "mode_file")
        if self.options.set and self.options.mode_compute:
            stored = saved.read_mode(path, saved.names_in_mode(path, self.listed)).point
            start = stored.reindex(self.names).fillna(self.posterior.initial)
            return Mode.labelled(self.names, start.to_numpy(), np.nan, np.nan)
        held = saved.names_in_mode(path, self.names)
        if not self.options.mode_compute or not 0 < len(held) < len(self.names):
            return self._checked(saved.read_mode(path, self.names), f"the mode in {name}")
        new = ", ".join(each for each in self.names if each not in held)
        self.notes.append(f"{name} has no value for {new}, where the search starts from the initial value.")
        start = saved.read_mode(path, held).point.reindex(self.names).fillna(self.posterior.initial)
        return Mode.labelled(self.names, start.to_numpy(), np.nan, np.nan)

    def _checked(self, mode: Mode, source: str) -> Mode:
        log_density = float(self.posterior(mode.point)[0])
        if log_density == -np.inf:
            raise InputError(f"The posterior is zero at {source}. {self.posterior.why_zero(mode.point)}")
        return replace(mode, log_posterior=log_density)

    def _highest(self, peaks: list[Peak]) -> Mode:
        self.notes += notes_on_modes(peaks, self.posterior.priors)
        self.peaks, self.densities = peaks, marginal.laplace_by_peaks(peaks)
        return Mode.at(peaks[0], self.names)

    def _modes_with_mass(self) -> np.ndarray | None:
        """A few chains from the highest peak would never see the others, and nothing in their draws would show it."""
        if not (others := other_modes(self.peaks, _MIN_MODE_MASS)):
            return None
        self.notes.append(f"The search found {len(others) + 1} modes with weight, so the sampler is given them all.")
        return np.array([peak.location for peak in (self.peaks[0], *others)])

    def _beside(self, name: str, option: str) -> Path:
        if (path := saved.find_file(name, self.model)) is None:
            raise InputError(f"There is no file {name} in {self.model.folder}. Mend {option}, or add --{option}=''.")
        return path

    def _old_chains(self, method: Method) -> tuple[Chains | None, int]:
        """The chains that `load_mh_file` means, and the draws that each has dropped. They must be of this posterior."""
        earlier, dynares = self.earlier(), self.model.folder / self.model.name / "metropolis"
        if earlier and earlier.chains and earlier.origin["posterior"] == self.posterior.fingerprint:
            self.notes.append("load_mh_file: the draws of the earlier estimation are kept.")
            return earlier.chains, earlier.dropped
        if method != "slice" and dynares.is_dir():
            chains = saved.read_draws(dynares, self.names, mh_drop=0)
            if np.allclose(self.posterior(chains.draws[:, -1]), chains.log_density[:, -1], rtol=1e-5, atol=1e-2):
                self.notes.append(f"load_mh_file: the draws in {dynares} are kept.")
                return chains, 0
        if method != "slice":
            raise InputError("load_mh_file finds no saved chains of this model and these data. Add --load_mh_file=0.")
        self.notes.append("load_mh_file finds no saved chains of this model and these data, so new ones are drawn.")
        return None, 0

    def _quadrature(self) -> "Estimate":
        rng, bounds = np.random.default_rng(self.sampler.seed), self.posterior.priors.bounds.to_numpy()
        integral = samplers.integrate(
            self.posterior,
            bounds,
            self.options.max_evaluations,
            tolerance=_QUADRATURE_TOLERANCE,
            start=starts.spread_out(self.posterior, _QUADRATURE_STARTS, self.sampler.seed),
            names=self.names,
            rng=rng,
            **self.sampler.settings,
        )
        self.notes += integral.notes
        self.densities = marginal.laplace_by_peaks(integral.peaks) | {"quadrature": integral.log_evidence}
        draws = integral.sample(_RESAMPLED, rng)
        log_densities = self.posterior(draws)[None]
        chains = Chains(
            draws[None], names=tuple(self.names), log_density=log_densities, evaluations=integral.evaluations
        )
        verdict = (
            f"The quadrature {'converged' if integral.converged else 'did not converge'} around the "
            f"{len(integral.peaks)} mode(s) found. If there is no other, the error of the log marginal density is "
            f"about {integral.error:.1g} after {integral.evaluations:,} evaluations. "
            f"{_RESAMPLED:,} draws are resampled from it, for the intervals and the map."
        )
        return self._result(Mode.at(integral.peaks[0], self.names), chains, integral.summary(), verdict)

    def _sampled(self, mode: Mode, chains: Chains, dropped: int, linked: bool) -> "Estimate":
        count, length, _ = chains.draws.shape
        self.notes += [f"Kept {length:,} draws in each of {count:,} chain(s), from {chains.evaluations:,} evaluations."]
        self.notes += chains.notes
        if (accepted := chains.acceptance.mean()) < 0.999:
            jumps = ", counting jumps between modes" if linked else ""
            self.notes.append(f"{accepted:.1%} of the proposals were accepted{jumps}.")
        self.densities["modified harmonic mean"] = marginal.harmonic_mean(chains)
        self._bridge(chains)
        verdict = samplers.enough_draws(chains, eps=self.options.precision)[1]
        return replace(self._result(mode, chains, chains.summary(), verdict), dropped=dropped)

    def _bridge(self, chains: Chains) -> None:
        if not self.peaks or chains.log_density.size < _MIN_BRIDGE_DRAWS or self._has_flat_entry:
            return
        rng = np.random.default_rng([self.sampler.seed, _FOR_BRIDGING])
        found, error = marginal.bridge_sampling(self.posterior, chains, [self.peaks[0], *other_modes(self.peaks)], rng)
        self.densities["bridge sampling"] = found
        self.notes.append(f"Bridge sampling gives the log marginal density with a standard error of {error:.2g}.")

    @property
    def _has_flat_entry(self) -> bool:
        """It has no density that integrates to one, so there is no marginal density."""
        return any(prior.shape is None for prior in self.posterior.priors.values())

    def _result(
        self, mode: Mode, chains: Chains | None = None, table: pd.DataFrame | None = None, verdict: str = ""
    ) -> "Estimate":
        priors = self.posterior.priors
        summary = summary_table(priors, mode, table)
        if chains is not None:
            summary = summary.assign(**shortest_intervals(chains, self.options.mh_conf_sig))
        densities = {"Laplace": marginal.laplace(mode)} | self.densities
        if self._has_flat_entry:
            densities = {}
        elif np.isnan(densities.get("modified harmonic mean", 0)):
            self.notes.append("The modified harmonic mean does not settle on these draws, and is left out.")
        densities = {method: value for method, value in densities.items() if np.isfinite(value)}
        notes = tuple(dict.fromkeys(self.notes))
        found = self.estimate_type(summary, chains, mode, densities, verdict, notes, {})
        return completed(replace(found, model=self.model, posterior=self.posterior))


def summary_table(priors: Priors, mode: Mode | None, posterior: pd.DataFrame | None) -> pd.DataFrame:
    columns = {"prior_mean": [p.mean for p in priors.values()], "prior_sd": [p.std for p in priors.values()]}
    table = pd.DataFrame(columns, pd.Index(priors.names, name="parameter"))
    if mode is not None:
        with np.errstate(invalid="ignore"):
            table = table.assign(mode=mode.point, sd_at_mode=np.sqrt(np.diag(mode.covariance)))
    return table if posterior is None else table.join(posterior.drop(columns="mode", errors="ignore"))


def shortest_intervals(chains: Chains, mass: float) -> dict[str, list[float]]:
    """Each parameter's shortest interval that holds `mass` of the weight: the highest-density one, if unimodal."""
    weights = np.repeat(chains.weights / chains.draws.shape[1], chains.draws.shape[1])
    ends: dict[str, list[float]] = {"hpd_lower": [], "hpd_upper": []}
    for column in np.concatenate(chains.draws).T:
        order = np.argsort(column)
        ascending, below = column[order], np.concatenate([[0], np.cumsum(weights[order])])
        last = np.searchsorted(below, below[:-1] + mass - 1e-9) - 1
        first = np.flatnonzero(last < len(column))
        best = first[np.argmin(ascending[last[first]] - ascending[first])]
        ends["hpd_lower"].append(ascending[best])
        ends["hpd_upper"].append(ascending[last[best]])
    return ends
