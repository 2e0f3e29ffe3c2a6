import runpy
import sys

import pytest

import eqlearn as eq
from tests.support import ROOT


def test_psro_says_what_it_needs_without_openspiel(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    runpy.run_path(str(ROOT / "examples" / "psro.py"), run_name="__main__")
    assert "needs OpenSpiel" in capsys.readouterr().out


@pytest.mark.parametrize("solve", [eq.approximate_nash, eq.approximate_cce])
def test_psro_s_bounds_hold_as_its_population_grows(solve):
    pytest.importorskip("pyspiel")
    steps = list(runpy.run_path(str(ROOT / "examples" / "psro.py"))["psro"](3, 0.3, solve))
    assert all(step.meta.certified and step.true_gap <= step.meta.gap_bound for step in steps)
    assert steps[0].exploitability == pytest.approx(11 / 24)  # That of the uniform policy.
    assert len(steps[-1].meta.samples) > steps[-1].meta.queries  # It holds the earlier episodes too.
