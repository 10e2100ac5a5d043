"""Stored results are matched to their model by these digests, which release 0.3.0 computed. They must never change."""

import sys
from dataclasses import dataclass

import pytest
from scipy import stats

import dsge
from dsge.fingerprint import fingerprint
from dsge.specification import Specification

TEXT = """
var x y; varexo e u; parameters a b c d f g h; a = 0.5; b = 1 - a; c = 1; d = 1; f = 1; g = 1; h = 1;
model; [name='first'] x = a*x(-2) + c*d*f*g*h*e(-1); y = b*y(+1) + x + u; end;
initval; x = 0.1; end;
shocks; var e = 1; var u = 2; var e, u = 0.1; var y; stderr 0.3; end;
estimated_params; a, 0.5, 0, 1; c, uniform_pdf, , , 0, 2; d, normal_pdf, 1, 0.5; f, gamma_pdf, 1, 0.5;
g, beta_pdf, 1, 0.5, 0, 2; h, inv_gamma2_pdf, 1, 0.5; end;
varobs y;
observation_trends; y (a); end;
irf_calibration; y(1:2), e, +; end;
"""
EXAMPLES = {
    "an_schorfheide": "67b663653e13e967e25ddb8d7a5ea469",
    "lubik_schorfheide": "dc15ec292c07cf6147771beb3e3d7e55",
    "lubik_schorfheide_estimation": "dc15ec292c07cf6147771beb3e3d7e55",
    "rbc": "8fc14068414731365e1e630bec84d973",
    "smets_wouters": "265ae00b7a414fd3aeaf326c478f649d",
}


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "m.mod").write_text(text)
        return dsge.load(tmp_path / "m.mod", **options)

    return load


def test_a_model_with_every_kind_of_record_and_its_posterior(load):
    model = load(TEXT)
    assert model.fingerprint == "f449a4f0c90982fe30014ae6f8dbdbb6"
    posterior = dsge.Posterior(model, {"y": [1.0, 2, 3]}, presample=1, free=["d"])
    assert posterior.fingerprint == "a403635c49bcf5d63fbd4cb28256948f7e08935b77c204a76ba6ac1ba730526c"


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_bundled_model(name):
    assert dsge.load(dsge.examples.path(name)).fingerprint == EXAMPLES[name]


def test_a_steady_state_in_a_python_file(load, tmp_path):
    (tmp_path / "f.py").write_bytes(b"def steadystate(parameters):\n    return {'x': 2}\n")
    (tmp_path / "m_steadystate.m").touch()
    model = load("var x; varexo e; parameters a; a = 4; model; x^2 = a + e; end;", functions=tmp_path / "f.py")
    assert model.fingerprint == "5dc75e7589d638cdcba53e297b7bd2fa"


def test_a_scipy_prior():
    priors = {"a": stats.uniform(0, 1)}
    model = dsge.define(["x = a*x(-1) + e"], variables="x", shocks="e", parameters={"a": 0.5}, priors=priors)
    assert model.fingerprint == "b44639cab08f64b0377df02695afae5d"


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the digest holds the functions' byte code")
def test_matlabs_functions(load):
    equation = "x = norminv(a)*x(-1) + gamma(a)*round(a)*logncdf(a)*e;"
    model = load(f"var x; varexo e; parameters a; a = 0.6; model; {equation} end;")
    assert model.fingerprint == "9f46e8f269f45d5af9031ac38df26561"


def test_a_new_field_counts_only_when_it_is_set(load):
    @dataclass(frozen=True)
    class Extended(Specification):
        objective: tuple = ()

    old = load(TEXT).specification
    assert fingerprint(Extended(**vars(old))) == fingerprint(old) != fingerprint(Extended(**vars(old), objective=(1,)))
