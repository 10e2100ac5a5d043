"""One analysis of a model, as Dynare's sensitivity command would ask for it."""

import time
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import dsge
from gsa.draws import Sample
from gsa.filtering import Cuts, Filter, Splitter, filter_outputs
from gsa.mapping import data_fit, reuse, sampling, stability
from gsa.mapping.checkpoints import Checkpoints
from gsa.mapping.options import Options
from gsa.mapping.outputs import FREE_OF_SHOCK_SIZES, LIKELIHOOD, MOMENTS, Functions, choose_outputs
from gsa.mapping.posterior import PosteriorSource
from gsa.mapping.solving import solve_sample
from gsa.results import Result, netcdf
from gsa.results.fitting import fit_outputs
from gsa.screening import screen
from redform.errors import some_names
from redform.parallel import Progress

_CHECKPOINT_SECONDS = 20
_OF_THE_FIT = ("istart_rmse", "var_rmse", "lik_only")


def sensitivity(
    model: "dsge.Model | str | Path",
    *,
    draws: pd.DataFrame | str | Path | None = None,
    estimate: Any = None,
    data: pd.DataFrame | str | Path | None = None,
    outputs: Functions | None = None,
    saved: reuse.Saved | Sequence[reuse.Saved] = (),
    checkpoint: str | Path | None = None,
    rng: int | np.random.Generator | None = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Draw parameters, solve each draw, and find what drives determinacy and each output.

    `options` are those of `gsa.mapping.options.Options`: Dynare's, and a few more. Beside them:

    draws: the user's own table of draws.
    estimate: a `dsge.Estimate`, chains, or their folder, for `ppost`, `pprior=0` and a neighbourhood of the mode.
    data: the observations, in place of `datafile`.
    outputs: further outputs by name, each a function from a `dsge.Solution` to one number a draw.
    saved: earlier results or their folders, for `load_stab`, `load_redform` and `load_rmse`.
    checkpoint: a folder for the pieces of a long analysis. The same call then goes on from them.
    """
    started = time.monotonic()
    model = model if isinstance(model, dsge.Model) else dsge.load(model)
    chosen, functions = Options.read(options), outputs or {}
    seed = int(rng) if isinstance(rng, int | np.integer) else int(np.random.default_rng(rng).integers(2**62))
    catalogue, notes = choose_outputs(model, chosen, functions)
    posterior = data_fit.posterior_for(model, chosen, data)
    earlier = None
    if draws is not None:
        sample = sampling.given_sample(model, draws, chosen)
    elif earlier := reuse.earlier_result(model, chosen, [saved] if isinstance(saved, reuse.Saved) else saved):
        sample, seed = earlier.sample, earlier.options["rng"]
        chosen = Options.read(reuse.options_of(earlier).section("Sample") | chosen.given)
        notes.append("The sample is that of an earlier analysis.")
    else:
        source = PosteriorSource(model, estimate, chosen.mode_file)
        sample = sampling.draw_sample(model, chosen, source, np.random.default_rng(seed))
    observations = None if posterior is None else posterior.fingerprint
    stated = {**chosen.stated, "rng": seed}
    fingerprint = reuse.fingerprint(model.fingerprint, stated, sample.draws, sample.held, observations)
    # A Python function has no fingerprint, so its values are never taken from a checkpoint.
    checkpoints = Checkpoints(Path(checkpoint) if checkpoint and not functions else None, fingerprint)
    if (finished := checkpoints.get("result")) is not None:
        return netcdf.from_tree(finished)
    job = _Job(model, chosen, sample, posterior, earlier, seed, executor, progress or (lambda *_: None))
    result = job.run(catalogue, functions, checkpoints)
    result = replace(result, options=stated, fingerprint=fingerprint, notes=(*notes, *result.notes))
    if checkpoint and time.monotonic() - started > _CHECKPOINT_SECONDS:
        checkpoints.put("result", netcdf.to_tree(result))
    return result


@dataclass(frozen=True)
class _Job:
    """The stages that follow the sampling. Each takes the result so far, and returns it with more in it."""

    model: "dsge.Model"
    options: Options
    sample: Sample
    posterior: "dsge.Posterior | None"
    earlier: Result | None
    seed: int
    executor: Executor | None
    progress: Progress

    @cached_property
    def deep(self) -> list[str]:
        """The inputs other than shock sizes, unless there are no others."""
        return [name for name in self.sample.draws if name in self.model.parameters] or list(self.sample.draws)

    def _inputs(self, catalogue: pd.DataFrame) -> list[str]:
        """What the outputs are fitted and filtered on: shock sizes too, if any output can depend on them."""
        return self.deep if catalogue["kind"].isin(FREE_OF_SHOCK_SIZES).all() else list(self.sample.draws)

    def run(self, catalogue: pd.DataFrame, functions: Functions, checkpoints: Checkpoints) -> Result:
        model, options, earlier = self.model, self.options, self.earlier
        known = earlier.solution if earlier and reuse.agree(options, earlier, "loglinear", "qz_criterium") else None
        solved = solve_sample(
            model, self.sample, options, catalogue, functions, known, checkpoints, self.executor, self.progress
        )
        result = Result(
            model.name,
            self.sample,
            solved.status,
            pd.DataFrame(solved.outputs, columns=catalogue.index, copy=False),
            catalogue,
            solution=solved.solution,
            model_fingerprint=model.fingerprint,
            notes=tuple(self._notes()),
            long_names=dict(model.specification.long_names),
            tex_names=dict(model.specification.tex_names),
        )
        if not (determinate := (result.status == "determinate").to_numpy()).any():
            note = "No draw has a unique stable solution, so there is nothing to map. Check the calibration and ranges."
            return replace(self._filtered(result, solved.met, determinate), notes=(*result.notes, note))
        result = self._with_data_fit(result, solved.met, determinate)
        moments = catalogue.index[catalogue["kind"].isin(MOMENTS)]
        if undefined := [name for name in moments if result.outputs[name].count() < determinate.sum()]:
            note = f"A unit root or a variance of zero leaves draws with no value of {some_names(undefined)}."
            result = replace(result, notes=(*result.notes, note))
        inputs = self._inputs(catalogue)
        if options.morris and len(catalogue):
            return replace(result, screening=screen(result.draws, result.outputs, options.morris_nliv).of(inputs))
        result = self._filtered(result, solved.met, determinate)
        return self._with_prior(self._fitted(result, inputs), functions)

    def _notes(self) -> list[str]:
        notes = [*self.model.specification.notes, *self.sample.notes, *self.model.notes_on(self.sample.draws.columns)]
        if self.options.morris and (self.options.threshold_redform or self.options.filter):
            notes.append("morris=1 turns filtering off, so no output is filtered to its band.")
        if self.options.passed_over:
            notes.append(
                f"Passed over: {', '.join(self.options.passed_over)}. Dynare's identification analysis and its "
                "choice of algorithms have no counterpart here."
            )
        return notes

    def _with_data_fit(self, result: Result, met: np.ndarray, determinate: np.ndarray) -> Result:
        options, earlier = self.options, self.earlier
        if self.posterior is None:
            return result
        fit = earlier.fit if earlier and options.load_rmse and reuse.agree(options, earlier, *_OF_THE_FIT) else None
        if fit is None or fit.data_fingerprint != self.posterior.fingerprint:
            fit = data_fit.measure_fit(self.posterior, self.sample, options, determinate, met, self.executor)
        outputs = result.outputs
        if options.likelihood:
            outputs = outputs.assign(**{LIKELIHOOD: fit.log_densities[LIKELIHOOD].replace(-np.inf, np.nan)})
        return replace(result, outputs=outputs, fit=fit if options.rmse or options.lik_only else None)

    def _filtered(self, result: Result, met: np.ndarray, determinate: np.ndarray) -> Result:
        options, chains, splitters = self.options, self.sample.chains, {}

        def splitter(inputs: Sequence[str]) -> Splitter:
            if len(inputs) not in splitters:
                splitters[len(inputs)] = Splitter(result.draws[list(inputs)], chains)
            return splitters[len(inputs)]

        everything, filters = list(result.draws), list[Filter]()
        cuts = Cuts(options.pvalue_ks, options.pvalue_corr, options.alpha2_stab)
        if options.stab and self.sample.kind != "posterior":
            filters += stability.stability_filters(result.status, splitter(self.deep), cuts)
        if (restrictions := self.model.specification.restrictions) and determinate.any():
            splits = splitter(self.deep), splitter(everything)
            filters += stability.restriction_filters(restrictions, met, determinate, *splits, cuts)
        if options.threshold_redform or options.filter:
            cuts, bands = Cuts(options.ksstat_redform, options.alpha2_redform), options.filter or {}
            found, deciles = filter_outputs(
                splitter(self._inputs(result.catalogue)),
                result.outputs,
                options.threshold_redform,
                bands,
                "determinate draws",
                cuts,
                self.progress,
            )
            filters, result = filters + found, replace(result, deciles=deciles)
        if result.fit:
            fit, found, notes = data_fit.filter_fit(result.fit, result.draws, splitter(everything), options)
            filters, result = filters + found, replace(result, fit=fit, notes=(*result.notes, *notes))
        return replace(result, filters={found.name: found for found in filters})

    def _fitted(self, result: Result, inputs: list[str]) -> Result:
        options, earlier = self.options, self.earlier
        if (
            earlier
            and earlier.anova
            and options.load_redform
            and earlier.outputs.equals(result.outputs)
            and reuse.agree(options, earlier, "logtrans_redform", "anova_order", "smoothing")
        ):
            return replace(result, anova=earlier.anova, prior_ranking=earlier.prior_ranking)
        return fit_outputs(
            result,
            inputs,
            options.logtrans_redform,
            order=options.anova_order,
            smoothing=options.smoothing,
            distributions=sampling.laws(self.sample.ranges.loc[inputs], self.model, options),
            rng=self.seed,
            executor=self.executor,
            progress=self.progress,
        )

    def _with_prior(self, result: Result, functions: Functions) -> Result:
        """Beside a map over the posterior, rank the same outputs' drivers over the prior distributions."""
        options, priors = self.options, self.model.priors
        wanted = options.compare_prior and self.sample.kind in ("posterior", "posterior ranges", "mode")
        if not wanted or result.anova is None or result.prior_ranking is not None:
            return result
        if any(priors[name].shape is None for name in priors.names):
            return result
        kept = options.section("Outputs") | {"load_redform": False, "likelihood": options.likelihood}
        kept |= {name: getattr(options, name) for name in ("anova_order", "qz_criterium", "prior_trunc", "vary")}
        before = Options.read(kept | {"Nsam": options.Nsam, "prior_range": False, "stab": False})
        sample = sampling.draw_sample(
            self.model, before, PosteriorSource(self.model, None, None), np.random.default_rng(self.seed)
        )
        job = replace(
            self, options=before, sample=sample, earlier=None, posterior=self.posterior if options.likelihood else None
        )
        prior = job.run(result.catalogue, functions, Checkpoints(None, ""))
        return replace(result, prior_ranking=prior.anova and prior.ranking)
