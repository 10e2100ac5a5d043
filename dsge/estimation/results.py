"""What an estimation gives. `estimate_file` has its stored form."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dsge.data.reading import Data
from dsge.estimation import estimate_file
from dsge.estimation.completion import completed
from dsge.estimation.estimate_file import STORED, has_estimate
from dsge.estimation.learning import comparison
from dsge.estimation.learning.comparison import Learning
from dsge.estimation.learning.sensitivity import FEWEST_DRAWS, PriorSensitivity, prior_sensitivity
from dsge.estimation.mode import Mode
from dsge.estimation.options import CHECKPOINT, EstimationOptions
from dsge.estimation.prior_change import PriorChange
from dsge.estimation.provenance import require_unchanged
from redform_core import saved_maps, storage, values
from redform_core.errors import InputError
from redform_core.parallel import Progress
from redform_core.storage.locking import locked
from samplers.chains import Chains

if TYPE_CHECKING:
    from dsge.likelihood.posterior import Posterior
    from dsge.model import Model

REPORT = "estimate.html"
_TABLES = "summary", "mode", "learning", "flat_directions", "prior_sensitivity", "prior_change"
FILES = STORED, "posterior/chains.nc", *(f"posterior/{name}.csv" for name in _TABLES)
_OF_THE_MODE = "mode", "sd_at_mode"
FROM_THE_DRAWS, FROM_THE_MODE = ("posterior", "posterior ranges"), ("mode", "neighbourhood")
"""The kinds of sample that a map takes from an estimate."""


@dataclass(frozen=True, eq=False)
class Estimate:
    summary: pd.DataFrame
    """By parameter: the prior, the mode and, with draws, the mean with its Monte Carlo error and the intervals.

    `sd_ratio` is that of `learning.table`.
    """
    chains: Chains | None
    mode: Mode | None
    marginal_density: dict[str, float]
    """The log marginal density of the data, by method."""
    verdict: str
    """Whether the draws or the quadrature are precise enough, in a sentence."""
    notes: tuple[str, ...]
    options: dict[str, Any]
    """Those that were stated, with the `method` used and the seed as `rng`."""
    dropped: int = 0
    """Draws of each chain that went into burn-in under `mh_drop`."""
    origin: dict[str, Any] = field(default_factory=dict)
    """What the model and the data were, so that a change can be noticed."""
    model: "Model | None" = None
    posterior: "Posterior | None" = None
    learning: Learning | None = None
    """The posterior against the prior. None if no entry has a prior, or if a mode without draws has no Hessian."""
    change: PriorChange | None = None
    """What the new priors did, if this estimate came from `with_priors`."""

    def __repr__(self) -> str:
        return "\n".join([self.summary.to_string(float_format="{:.4g}".format), *self.findings])

    @property
    def interval_mass(self) -> str:
        """That of the summary's shortest intervals, such as "90%"."""
        return f"{100 * self.options.get('mh_conf_sig', EstimationOptions.mh_conf_sig):g}%"

    @property
    def brief(self) -> pd.DataFrame:
        """The summary's main columns, under headings for a reader."""
        mass = self.interval_mass
        at_mode = {"mode": "mode", "sd_at_mode": "sd at mode"}
        of_draws = {"mean": "mean", "sd": "sd", "hpd_lower": f"{mass} from", "hpd_upper": f"{mass} to"}
        headings = {"prior_mean": "prior mean", "prior_sd": "prior sd"} | (of_draws if self.chains else at_mode)
        headings["sd_ratio"] = "sd ratio"
        table = self.summary.filter(list(headings)).round({"sd_ratio": 2}).dropna(axis=1, how="all")
        return table.rename(columns=headings).rename_axis(None)

    @property
    def findings(self) -> list[str]:
        """Every sentence, with the verdict last."""
        return [*self.on_parameters, *self.on_the_run]

    @property
    def on_parameters(self) -> list[str]:
        """The findings on what the data taught, and on what other priors changed."""
        return [text for part in (self.change, self.learning) if part is not None for text in part.findings]

    @property
    def on_the_run(self) -> list[str]:
        """The other findings: the notes, the marginal densities and the verdict."""
        lines = list(self.notes)
        if self.mode is not None:
            lines.append(f"The log posterior at the mode is {self.mode.log_posterior:.2f}.")
        if self.marginal_density:
            listed = ", ".join(f"{value:.2f} ({method})" for method, value in self.marginal_density.items())
            lines.append(f"Log marginal density of the data: {listed}.")
        return [*lines, self.verdict] if self.verdict else lines

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that is not empty, by the name of its file."""
        found = {"summary": self.summary}
        if self.mode is not None:
            found["mode"] = pd.concat([self.mode.point, self.mode.covariance], axis=1)
        if self.learning is not None:
            found |= {"learning": self.learning.table, "flat_directions": self.learning.flat_directions}
            if self.learning.sensitivity is not None:
                found["prior_sensitivity"] = self.learning.sensitivity.table
        if self.change is not None:
            found["prior_change"] = self.change.table
        return {name: table for name, table in found.items() if len(table)}

    def prior_sensitivity(self, values: Any = None) -> PriorSensitivity:
        """How posterior means move with each prior: by default those of the parameters.

        `values` may be a `gsa.Result` over this posterior, for its outputs; a table with a row for each draw, chain
        after chain; or a function from the DataFrame of those draws to such a table.
        """
        if values is None and self.learning is not None and self.learning.sensitivity is not None:
            return self.learning.sensitivity
        if self.chains is None:
            raise InputError(f"Prior sensitivity needs {FEWEST_DRAWS} draws or more. Estimate with method='slice'.")
        if self.model is None:
            raise InputError("This needs the priors. Load the estimate with its model: load_estimate(folder, model).")
        priors = (self.posterior or self.model).priors
        draws, weights = comparison.draws_and_weights(self.chains)
        if hasattr(values, "draws") and hasattr(values, "outputs") and not isinstance(values, pd.DataFrame):
            if not self.holds(values.draws):
                raise InputError("That result is not over this estimate's draws. Map with ppost=1 and estimate=.")
            return prior_sensitivity(priors, values.draws, values.outputs)
        return prior_sensitivity(priors, draws, values(draws.copy()) if callable(values) else values, weights)

    def holds(self, draws: pd.DataFrame) -> bool:
        """Whether the values in this table are among the estimate's own draws."""
        if (chains := self.chains) is None or not set(draws.columns) <= set(chains.names):
            return False
        return all(np.isin(draws[name], chains.draws[..., chains.names.index(name)]).all() for name in draws.columns)

    def with_priors(
        self,
        priors: Mapping[str, Any],
        *,
        folder: str | Path | None = None,
        rng: int | np.random.Generator | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> "Estimate":
        """The estimate under other priors for some entries, given as `Model.with_priors` takes them.

        The draws are reweighted with Pareto smoothing. Where the weights cannot be trusted, the posterior is sampled
        again with the same options, and with checkpoints in `folder`. A note says which was done, and why.
        The seed is by default this estimate's own.
        """
        from dsge.estimation.reweighting import under_priors

        if self.posterior is None:
            raise InputError(
                "Other priors need the model and its data. Load the estimate with load_estimate(folder, model), "
                "and add data= if its data file is not beside the model."
            )
        seed = values.read("rng", self.options["rng"] if rng is None else rng, values.seed)
        settings = {"executor": executor, "progress": progress}
        return under_priors(self, priors, Path(folder) if folder else None, seed, settings)

    def save(self, folder: str | Path | storage.OutputFolder) -> "Estimate":
        """Write estimate.nc, which holds everything, and copies for other programs under posterior/.

        Draws in the folder are replaced only by costlier ones of the same posterior. A mode of that posterior is
        stored with them; otherwise they move to a subfolder earlier-N. So does a map that was made from the draws or
        the mode that are replaced. Returns what the folder now holds.

        The checkpoints go only once all files are in place, so a run that is interrupted here loses no work.
        """
        files = folder if isinstance(folder, storage.OutputFolder) else storage.OutputFolder(folder)
        files.check(*FILES)
        with storage.together() as changes:
            changes.locks.enter_context(locked(files.path, wait=True))
            earlier = saved_estimate(files.path)
            kept = self._given_earlier(earlier, files)
            if has_estimate(files.path):
                saved_maps.set_aside_if_sampled_from(files, _changed_samples(earlier, kept))
            kept._write(files)
            if self.chains is not None:  # a quick look at the mode must not cost an interrupted sampler its work
                checkpoints = files.path.glob(CHECKPOINT.format("*"))
                changes.update({file: None for file in checkpoints if storage.kind_of(file) == "chains"})
        return kept

    def _given_earlier(self, earlier: "Estimate | None", files: storage.OutputFolder) -> "Estimate":
        """What to store, once any draws in the folder that are not superseded are joined to it or set aside."""
        if earlier is not None and earlier.chains is None:
            return self
        if earlier is not None and earlier.chains and earlier.origin.get("posterior") == self.origin.get("posterior"):
            if self.chains is None:
                return self._with_draws_of(earlier)
            reweighted = self.change is not None and self.change.reweighted
            if self.chains.evaluations >= earlier.chains.evaluations and not reweighted:
                return self
        if has_estimate(files.path):
            files.set_aside(STORED, REPORT, "posterior/**/*")
        return self

    def _with_draws_of(self, earlier: "Estimate") -> "Estimate":
        densities = {method: value for method, value in earlier.marginal_density.items() if "Laplace" not in method}
        joined = replace(
            earlier,
            summary=earlier.summary.assign(**{name: self.summary[name] for name in _OF_THE_MODE}),
            mode=self.mode,
            marginal_density=self.marginal_density | densities,
            origin=self.origin,
            model=self.model,
            posterior=self.posterior,
        )
        return completed(joined)

    def _write(self, files: storage.OutputFolder) -> None:
        files.write_tables(self.tables(), "posterior/{}.csv".format)
        if self.chains is not None:
            with files.record("posterior/chains.nc") as path:
                self.chains.save(path)
        files.prune("posterior", "**/*")
        files.prune("", REPORT)
        with files.record(STORED) as path:
            estimate_file.write(self, path)


def _changed_samples(before: Estimate | None, after: Estimate) -> list[str]:
    """The kinds of sample that are out of date once `after` replaces `before`, which is None if it cannot be read."""
    if before is None or before.origin.get("posterior") != after.origin.get("posterior"):
        return [*FROM_THE_DRAWS, *FROM_THE_MODE]
    same_draws = before.chains and after.chains and np.array_equal(before.chains.draws, after.chains.draws)
    same_mode = before.mode and after.mode and before.mode.point.equals(after.mode.point)
    return [*(() if same_draws else FROM_THE_DRAWS), *(() if same_mode else FROM_THE_MODE)]


def load_estimate(folder: str | Path, model: "Model | None" = None, data: Data | None = None) -> Estimate:
    """Read what `Estimate.save` wrote. With `model`, refuse it if the model or its data have changed since.

    `data` stands in for the data file that the estimate names, if any. Given the model and the data, an estimate can
    take other priors, and one of format 1 gains its `learning`.
    """
    if data is not None and model is None:
        raise InputError("The data are of use only with the model. Pass both: load_estimate(folder, model, data).")
    estimate = Estimate(**estimate_file.read(folder))
    if model is None:
        return estimate
    model = model.with_values(estimate.options.get("set") or {})
    model, posterior = require_unchanged(estimate.origin, model, folder, data)
    return completed(replace(estimate, model=model, posterior=posterior))


def saved_estimate(folder: str | Path) -> Estimate | None:
    """The estimate in `folder`, if there is one that this version can read."""
    try:
        return load_estimate(folder)
    except InputError:
        return None
