"""From expanded text to a `Specification`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from dsge.errors import ModelError, Place
from dsge.file_options import USE_THE_SOLUTION
from dsge.modfile.calibration.notes import notes, order_notes
from dsge.modfile.calibration.script import Script
from dsge.modfile.calibration.values import Calibration
from dsge.modfile.expressions.functions import Functions, Library
from dsge.modfile.mathematics.dynamics import MAX_VARIABLES, Dynamics
from dsge.modfile.mathematics.initial_state import initial_state
from dsge.modfile.mathematics.logs import with_logs
from dsge.modfile.mathematics.matlab_files import prior_restrictions
from dsge.modfile.mathematics.planner import PlannerEquations
from dsge.modfile.mathematics.states import states
from dsge.modfile.mathematics.steady_state import closed_form, observation_trends
from dsge.modfile.parsing import keywords
from dsge.modfile.parsing.scanner import Scanner, Statement
from dsge.modfile.parsing.source import Line, Source
from dsge.modfile.structure.model_block import ModelBlock
from dsge.modfile.structure.planner import PlannerStatements
from dsge.modfile.structure.symbols import Symbols
from dsge.specification import Command, Specification


def read_specification(
    lines: Sequence[Line],
    name: str,
    functions: Functions,
    path: Path | None,
    anchor: int = 0,
    macro_notes: Sequence[str] = (),
    given: Mapping[str, float] | None = None,
    traces: bool = True,
) -> Specification:
    """The model as it stands at the computing command in position `anchor`.

    `given` has values for the names that the file uses without assigning them. With `traces`, the parameters that
    MATLAB code computes get formulas, by which they can follow draws.
    """
    again = partial(read_specification, lines, name, functions, path, macro_notes=macro_notes, given=given)
    symbols = Symbols()
    block, calibration = ModelBlock(symbols), Calibration(symbols, Library(functions), given or {})
    # Declarations come first, as change_type and the like also bear on the statements above them.
    policy = PlannerStatements(symbols)
    statements = policy.read(_read_structure(Source(lines), block))
    _check_counts(block, Place(str(path or name), 1), policy.command is not None)
    script = Script(calibration, statements, path, anchor, traces)
    try:
        for statement in statements:
            if not script.timeline.options.follow(statement):
                script.follow(statement)
    except ModelError:
        if not script.has_traced:
            raise
        return again(anchor, traces=False)  # plain numbers allow more, such as long iterations on large arrays
    commands = tuple(script.timeline.commands)
    _refuse_simple_rule(commands, anchor)
    _refuse_other_solutions(commands[anchor:], partly_observed=0 < len(script.observed) < len(symbols.of("var")))
    priors = script.finish()
    dynamics = Dynamics(block, calibration, policy.command is not None)
    auxiliaries = dynamics.auxiliaries
    lagged = states(symbols.of("var"), (equation.residual for equation in dynamics.equations), auxiliaries)
    planner = policy.command and PlannerEquations(policy, dynamics, symbols, calibration.functions.used)
    steady_state_model = closed_form(script.kept.get("steady_state_model"), calibration, name, path, script.notes)
    trends = dict(observation_trends(script.kept.get("observation_trends", ()), calibration))
    labels = [auxiliaries.state_labels.get(each, each) for each in lagged]
    changes = anchor or any(command.calibration for command in commands)
    specification = Specification(
        name=name,
        variables=symbols.of("var"),
        shocks=symbols.of("varexo"),
        parameters={each: calibration.value(each) for each in symbols.of("parameters")},
        equations=tuple(dynamics.equations),
        priors=priors,
        auxiliaries=tuple(auxiliaries.equations),
        lagged=lagged,
        state_labels=auxiliaries.state_labels,
        auxiliary_steady_state=tuple(auxiliaries.steady_state),
        linear=block.linear,
        steady_state_model=steady_state_model,
        initial_values=(*calibration.formulas("varexo"), *calibration.formulas("var")),
        static_equations=dynamics.static_equations,
        functions=calibration.functions.used,
        derived_parameters=tuple(each for each in calibration.formulas("parameters") if each.value.free_symbols),
        shock_covariance=script.moments.covariance("varexo"),
        measurement_errors=script.moments.covariance("var"),
        observed=tuple(script.observed),
        observation_trends=trends,
        restrictions=tuple(script.restrictions),
        osr=script.simple_rule.rule,
        filter_initial_state=dict(initial_state(script.kept.get("filter_initial_state", ()), calibration, labels)),
        prior_restrictions=prior_restrictions(calibration, name, path),
        supplied=calibration.taken,
        commands=commands,
        final_options=script.timeline.options.current,
        calibration=anchor,
        reread=again if changes else None,
        long_names=symbols.long_names,
        tex_names=symbols.tex_names,
        skipped=tuple(script.skipped),
        notes=(*macro_notes, *notes(script, priors), *order_notes(commands, block.linear)),
        path=str(path) if path else None,
    )
    return with_logs(planner.added_to(specification) if planner else specification, symbols.logged)


def _read_structure(source: Source, block: ModelBlock) -> Iterator[Statement]:
    """Read the declarations and the equations, and yield the other statements."""
    for statement in Scanner(source, block.symbols.kinds):
        if statement.kind in keywords.HETEROGENEITY:
            message = f"Models with heterogeneous agents ({statement.kind}) are not supported."
            raise ModelError(message, statement.span.place)
        if statement.kind in keywords.DECLARATIONS:
            block.symbols.read(statement)
        elif statement.kind in ("model", "model_options", "model_replace", "model_remove"):
            block.read(statement)
        else:
            yield statement


def _refuse_simple_rule(commands: Sequence[Command], anchor: int) -> None:
    """After `osr`, Dynare's commands use the optimised rule, which the file does not state. Another `osr` only starts
    from it."""
    for command in commands[:anchor]:
        if command.name == "osr" and commands[anchor].name != "osr":
            raise ModelError(
                f"The command {commands[anchor].name} on line {commands[anchor].place.line} uses the rule that this "
                "osr finds. Put the optimised values of osr_params in place of the osr command.",
                command.place,
            )


def _refuse_other_solutions(commands: Sequence[Command], partly_observed: bool) -> None:
    """Two options make the first of `commands` that solves the model find another solution than the usual one."""
    for command in [each for each in commands if each.name in USE_THE_SOLUTION][:1]:
        for name in ("risky_steadystate", "partial_information") if partly_observed else ("risky_steadystate",):
            if command.standing.values.get(name) == 1:
                message = f"The option {name} asks for a solution that redform does not compute."
                raise ModelError(f"{message} Take it out to use the usual one.", command.standing.places[name])


def _check_counts(block: ModelBlock, top: Place, has_planner: bool) -> None:
    if block.opening is None or not block.equations:
        raise ModelError("There is no model block with equations.", block.opening.place if block.opening else top)
    n_equations = sum("static" not in equation.tags for equation in block.equations)
    n_variables = len(block.symbols.of("var"))
    if n_equations > n_variables or (n_equations < n_variables and not has_planner):
        message = f"The model has {n_equations} equation(s) for {n_variables} endogenous variable(s)."
        raise ModelError(f"{message} Each variable needs one.", block.opening.place)
    if len(block.symbols.of("varexo")) > MAX_VARIABLES:
        raise ModelError(f"The model passes the limit of {MAX_VARIABLES:,} shocks.", block.opening.place)
