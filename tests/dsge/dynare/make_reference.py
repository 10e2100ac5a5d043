"""Write reference.json: what Dynare computes for these models and the bundled ones, at seeded draws.

Needs Dynare on Octave: python make_reference.py DYNARE_MATLAB_FOLDER
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[2] / "dsge" / "examples"
RANGES = {
    "growth": (4, {"alpha": (0.25, 0.4), "delta": (0.01, 0.05), "sigma": (1, 4), "rho_z": (0.5, 0.99)}),
    "policy_mix": (16, {"phi": (0.2, 1.8), "gamma": (-0.05, 0.07), "rho": (0, 0.9)}),
    "built_ins": (2, {"rho": (0, 0.9)}),
    "habits": (3, {"h": (0, 0.8), "r_bar": (1.002, 1.05)}),
    "lubik_schorfheide": (8, {"psi1": (0.1, 2), "psi3": (0.01, 0.5), "rho_R": (0.1, 0.95), "k": (0.05, 1.5)}),
    "smets_wouters": (
        2,
        {"h": (0.5, 0.9), "xi_p": (0.5, 0.9), "r_pi": (1.3, 2.5), "sigma_c": (1, 2), "gamma_bar": (0.2, 0.6)},
    ),
}
LOGLINEAR = {"growth", "habits"}
COMMANDS = re.compile(r"^\s*(steady|check|stoch_simul|estimation|dynare_sensitivity)\b\s*(\([^;]*|[ \w]*);", re.M)
PRIORS = re.compile(r"^estimated_params;.*?^end;", re.M | re.S)
SCRIPT = """
verbatim;
options_.order = 1; options_.irf = 0; options_.ar = 2; options_.noprint = true; options_.nograph = true;
options_.solve_tolf = 1e-13; options_.solve_tolx = 1e-13; options_.qz_criterium = 1 + 1e-6;
task = jsondecode(fileread('task.json')); own = 1:M_.orig_endo_nbr; results = {};
for row = 1:rows(task.draws)
  for column = 1:numel(task.names), set_param_value(task.names{column}, task.draws(row, column)); end
  [info, out] = stoch_simul(M_, options_, oo_, M_.endo_names(own));
  result = struct('code', info(1));
  if info(1) == 0
    declared = out.dr.inv_order_var(own);
    result.steady_state = out.dr.ys(own); result.B = out.dr.ghu(declared, :)(:);
    [result.states, place] = intersect(M_.endo_names(out.dr.order_var(M_.nstatic + (1:M_.nspred))), M_.endo_names(own));
    result.T = out.dr.ghx(declared, place)(:);
    result.variance = diag(out.var); result.autocorrelation = out.autocorr{2}(:);
    result.variance_decomposition = out.variance_decomposition(:) / 100;
    if task.loglinear
      logs = options_; logs.loglinear = true;
      dr = resol(0, M_, logs, out);
      result.log_T = dr.ghx(declared, place)(:); result.log_B = dr.ghu(declared, :)(:);
    end
  end
  results{row} = result;
end
file = fopen('results.json', 'w'); fputs(file, jsonencode(struct('version', dynare_version, 'results', {results})));
fclose(file);
end;
"""


def ask_dynare(name, dynare):
    """Matrices come back flat, column by column."""
    count, ranges = RANGES[name]
    path = next(path for path in (HERE / f"{name}.mod", *EXAMPLES.rglob(f"{name}.mod")) if path.exists())
    draws = np.random.default_rng(0).uniform(*np.transpose(list(ranges.values())), (count, len(ranges))).round(4)
    task = {"names": list(ranges), "draws": draws.tolist(), "loglinear": name in LOGLINEAR}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "task.json").write_text(json.dumps(task))
        text = PRIORS.sub("", COMMANDS.sub("", path.read_text()))
        Path(folder, "model.mod").write_text(text + SCRIPT)
        subprocess.run(["octave-cli", "--eval", f"addpath {dynare}; dynare model.mod"], cwd=folder, check=True)
        return task | json.loads(
            Path(folder, "results.json").read_text(), parse_float=lambda x: float(f"{float(x):.11g}")
        )


if __name__ == "__main__":
    (HERE / "reference.json").write_text(json.dumps({name: ask_dynare(name, sys.argv[1]) for name in RANGES}) + "\n")
