"""Results and games that 0.1.0 wrote. tests/engine/test_stored_checkpoints.py has its runs."""

import re

import numpy as np
import pytest
from matplotlib.figure import Figure

import eqlearn as eq
from eqlearn.engine.checkpoints.identity import identity
from tests.engine.scenarios import GAMES, RESULTS
from tests.fixtures import unpacked


def opened(name, folder):
    return eq.load_run(unpacked(1, f"result {name}", folder))


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_opens_and_can_be_shown_and_saved_again(name, tmp_path):
    def numbers(text):
        return set(re.findall(r"\d[\d.,]*\d", text))

    result = opened(name, tmp_path)
    assert numbers(unpacked(1, f"repr {name}", tmp_path).read_text()) <= numbers(repr(result))
    assert "<table" in result._repr_html_()
    if hasattr(result, "plot"):
        result.plot((figure := Figure()).subplots())
        assert any(ax.has_data() for ax in figure.axes)
    if name in ("cce", "continuous cce"):
        assert result.to_frame()["probability"].sum() == pytest.approx(1)
    result.save(tmp_path / "again")
    assert repr(eq.load_run(tmp_path / "again")) == repr(result)


def test_the_strategies_of_an_equilibrium_keep_their_labels(tmp_path):
    frame = (result := opened("nash", tmp_path)).to_frame()
    assert (list(frame["player"]), list(frame["action"])) == (["Ann"] * 3 + ["Bo"] * 4, [*"abcwxyz"])
    assert list(frame["probability"]) == list(np.concatenate(result.strategies))
    assert list(opened("continuous nash", tmp_path).to_frame()) == ["player", "coordinate", "value"]


@pytest.mark.parametrize("name", GAMES)
def test_a_game_opens_with_the_same_payoffs_and_labels(name, tmp_path):
    loaded, made = eq.load_game(unpacked(1, name, tmp_path)), GAMES[name]()
    assert (identity(loaded), loaded.given_action_labels) == (identity(made), made.given_action_labels)
