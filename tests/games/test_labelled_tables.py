import numpy as np
import pandas as pd
import pytest

import eqlearn as eq

MOVES = ["quiet", "talk"]
ROW = pd.DataFrame([[3, 0], [5, 1]], MOVES, MOVES)
DILEMMA = [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]

pytestmark = pytest.mark.filterwarnings("error")


def test_a_symmetric_game_gives_the_second_player_the_transpose():
    for game in (
        eq.FiniteGame.symmetric([[3, 0], [5, 1]], action_labels=MOVES),
        eq.FiniteGame.symmetric(ROW[MOVES[::-1]]),
        eq.FiniteGame.symmetric(ROW.iloc[::-1], action_labels=[MOVES, MOVES]),
        eq.FiniteGame.symmetric(ROW.reset_index(drop=True)),
    ):
        assert (game.payoffs.tolist(), game.action_labels) == (DILEMMA, (tuple(MOVES),) * 2)
        assert game.roles == ("all", "all")
    assert eq.FiniteGame(DILEMMA).roles is None


def test_frames_are_aligned_by_label():
    game = eq.FiniteGame([ROW[MOVES[::-1]], ROW.T.iloc[::-1]])
    assert (game.payoffs.tolist(), game.action_labels) == (DILEMMA, (tuple(MOVES),) * 2)
    assert eq.FiniteGame.zero_sum(ROW[MOVES[::-1]]).payoffs[0].tolist() == DILEMMA[0]
    wide = pd.DataFrame([[1, 2, 3], [4, 5, 6]], ["x", "y"], ["p", "q", "r"])
    assert np.array_equal(eq.FiniteGame([wide, wide.T]).payoffs, [wide, wide])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: eq.FiniteGame([ROW, ROW.rename(columns={"talk": "sing"})]), "only some have 'sing', 'talk'"),
        (lambda: eq.FiniteGame.symmetric(ROW.rename(columns={"talk": "sing"})), "same actions"),
        (lambda: eq.FiniteGame.symmetric(np.ones((2, 3))), "square"),
        (lambda: eq.FiniteGame([[(3, 2), (0, 0)], [(0, 1), (2, 3)]]), "players_axis=-1 for pairs"),
        (lambda: eq.FiniteGame(np.ones((3, 3, 2))), "players_axis=-1"),
    ],
)
def test_tables_that_do_not_fit_are_refused(build, message):
    with pytest.raises(eq.InputError, match=message):
        build()


def test_a_table_of_pairs_is_not_taken_for_two_tables_in_silence():
    pairs = [[[3, 3], [0, 5]], [[5, 0], [1, 1]]]
    with pytest.warns(UserWarning, match="cells are pairs"):
        eq.FiniteGame(pairs)
    assert eq.FiniteGame(pairs, players_axis=-1).payoffs.tolist() == DILEMMA
    assert eq.FiniteGame(pairs, players_axis=0).payoffs.tolist() == pairs
