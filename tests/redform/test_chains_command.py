import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.io import savemat
from typer.testing import CliRunner

import samplers
from redform.cli import app
from redform_core.errors import InputError
from redform_core.storage import OutputFolder

DRAWS = np.random.default_rng(0).normal(size=(3, 200, 2)).cumsum(axis=1)
TABLE = pd.DataFrame(DRAWS.reshape(-1, 2), columns=["a", "b"])
LABELS = {"Chain": np.repeat([1, 2, 3], 200), ".iteration": np.tile(np.arange(200), 3)}


def run(*arguments):
    return CliRunner().invoke(app, ["chains", *map(str, arguments)], catch_exceptions=False).output


@pytest.fixture
def summary(monkeypatch):
    def summary(*arguments):
        written = []
        monkeypatch.setattr(sys.modules["redform.cli.chains"], "_write", lambda _, table, *__: written.append(table))
        run(*arguments, "--out", "unused")
        return written[0]

    return summary


def shuffled_csv(folder):
    TABLE.assign(**LABELS, lp__=1.5).sample(frac=1, random_state=0).to_csv(folder / "d.csv", sep=";", decimal=",")
    return [folder / "d.csv"]


def stan_files(folder):
    for index, chain in enumerate(DRAWS):
        rows = "".join(f"-1.5,{a!r},{b!r}\n" for a, b in chain.tolist())
        (folder / f"{index}.csv").write_text(f"# model = m\nlp__,a,b\n# Adaptation terminated\n{rows}# Elapsed: 1 s\n")
    return sorted(folder.glob("*.csv"))


def numpy_file(folder):
    np.save(folder / "d.npy", DRAWS)
    return [folder / "d.npy"]


def arviz_file(folder):
    xr.Dataset({"beta": (("chain", "draw", "k"), DRAWS)}).to_netcdf(folder / "d.nc", group="posterior")
    return [folder / "d.nc"]


def dynare_folder(folder):
    for index, chain in enumerate(DRAWS, 1):
        savemat(folder / f"m_mh1_blck{index}.mat", {"x2": np.vstack([chain + 9, chain]), "logpo2": -np.ones((400, 1))})
    return [folder]


@pytest.mark.parametrize("write", [shuffled_csv, stan_files, numpy_file, arviz_file, dynare_folder])
def test_every_format_gives_the_same_table(write, summary, tmp_path):
    assert summary(*write(tmp_path)).to_numpy() == pytest.approx(samplers.summarize(DRAWS).to_numpy())


def test_weights_are_kept(summary, tmp_path):
    samplers.Chains(DRAWS, [0.1, 0.1, 0.8], ("a", "b")).save(tmp_path / "d.nc")
    TABLE.assign(**LABELS, weight=np.repeat([1, 1, 8], 200)).to_csv(tmp_path / "d.csv", index=False)
    expected = DRAWS[:, 50:, 1].mean(axis=1) @ [0.1, 0.1, 0.8]
    for name in ("d.nc", "d.csv"):
        assert summary(tmp_path / name, "--burn-in", 50, "--columns", "B")["mean"].to_dict() == {
            "b": pytest.approx(expected)
        }


def test_an_interrupted_chain_keeps_its_draws(tmp_path):
    TABLE.assign(**LABELS)[:500].to_csv(tmp_path / "d.csv", index=False)
    output = run(tmp_path / "d.csv", "--out", tmp_path / "out")
    assert "Draws: 500. Chains: 3. Parameters: 2." in output and "Not enough draws" in output
    assert pd.read_csv(tmp_path / "out/monte_carlo_error.csv")["mean"].tolist() == pytest.approx(
        TABLE[:500].mean().tolist()
    )
    assert len(list(tmp_path.glob("out/*.png"))) == 5


def test_what_another_command_wrote_in_the_folder_stays(tmp_path):
    with OutputFolder(tmp_path).write("report.html") as path:
        path.write_text("an estimate")
    run(*numpy_file(tmp_path), "--out", tmp_path)
    assert (tmp_path / "report.html").read_text() == "an estimate"


@pytest.mark.parametrize("name", ["monte_carlo_error.csv", "densities.png"])
def test_a_users_file_is_not_overwritten(name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} was not written by redform"):
        run(*numpy_file(tmp_path), "--out", tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == {name, "d.npy"}
    assert (tmp_path / name).read_text() == "mine"


def test_files_are_joined_by_the_names_of_their_columns(summary, tmp_path):
    TABLE[:200].to_csv(tmp_path / "1.csv", index=False)
    TABLE[["b", "a"]][200:350].to_csv(tmp_path / "2.csv", index=False)
    found = summary(tmp_path / "1.csv", tmp_path / "2.csv", "--burn-in", 20)
    assert found["mean"].tolist() == pytest.approx(np.vstack([DRAWS[0, 20:], DRAWS[1, 20:150]]).mean(axis=0))


def test_chains_without_a_known_label_are_not_run_together(summary, tmp_path):
    TABLE.assign(run=LABELS["Chain"], draw=LABELS[".iteration"]).to_csv(tmp_path / "d.csv", index=False)
    with pytest.raises(InputError, match="'draw' repeats.*--chain"):
        run(tmp_path / "d.csv")
    assert summary(tmp_path / "d.csv", "--chain", "Run").mcse.tolist() == pytest.approx(samplers.mcse(DRAWS))


def test_a_rerun_leaves_no_plot_of_the_earlier_draws(tmp_path):
    run(*numpy_file(tmp_path), "--out", tmp_path)
    assert (tmp_path / "confidence_ellipse.png").exists()
    np.save(tmp_path / "d.npy", DRAWS[..., :1])
    run(tmp_path / "d.npy", "--out", tmp_path)
    assert {file.stem for file in tmp_path.glob("*.png")} == {"traces", "densities", "autocorrelations"}


def test_an_array_by_step_is_recognised(tmp_path):
    np.save(tmp_path / "d.npy", DRAWS.swapaxes(0, 1))
    output = run(tmp_path / "d.npy")
    assert "read as (step, walker, parameter)" in output and "Chains: 3." in output


@pytest.mark.parametrize("name", ["weight", ".log_weight"])
def test_a_weight_that_varies_by_row_weights_the_draws(summary, tmp_path, name):
    """Draws from N(0, 1) with the weights exp(x / 2) stand for N(1/2, 1)."""
    x = np.random.default_rng(0).normal(size=20_000)
    table = pd.DataFrame({"a": x, name: np.exp(x / 2) if name == "weight" else x / 2 - 900})
    files = [tmp_path / "1.csv", tmp_path / "2.csv"]
    for file, rows in zip(files, (table[:8000], table[8000:]), strict=True):
        rows.to_csv(file, index=False)
    found, error = summary(*files, "--burn-in", 10), np.sqrt(1.25 * np.exp(0.25) / len(x))
    assert list(found.index) == ["a"] and found.mcse.a == pytest.approx(error, rel=0.1)
    assert found.loc["a", ["mean", "sd", "95%"]].tolist() == pytest.approx([0.5, 1, 2.145], abs=8 * error)
    assert summary(*files, "--columns", f"a,{name}")["mean"].tolist() == pytest.approx(table.mean().tolist())


@pytest.mark.parametrize("burn_in", [0, 100])
def test_one_weight_for_every_row_does_not_excuse_chains_that_disagree(tmp_path, burn_in):
    chain = np.repeat([0, 1], [3000, 5000])
    table = pd.DataFrame({"a": np.random.default_rng(0).normal(5 * chain), "chain": chain})
    table.to_csv(tmp_path / "plain.csv", index=False)
    table.assign(weight=0.1).to_csv(tmp_path / "weighted.csv", index=False)
    plain, weighted = (run(tmp_path / name, "--burn-in", burn_in) for name in ("plain.csv", "weighted.csv"))
    assert "disagree" in weighted and weighted.split("Means")[1] == plain.split("Means")[1]


@pytest.mark.parametrize("weights", [(0.000333333, 0.0002, 0.00025), (1, 1, 8)])
def test_a_burn_in_does_not_make_modes_of_chains_of_unequal_length(tmp_path, weights):
    chain = np.repeat([0, 1, 2], [3000, 5000, 4000])
    table = pd.DataFrame({"a": np.random.default_rng(0).normal(5 * chain), "chain": chain})
    table.assign(weight=np.take(weights, chain)).to_csv(tmp_path / "d.csv", index=False)
    assert "disagree" in run(tmp_path / "d.csv", "--burn-in", 100)
