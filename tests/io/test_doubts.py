"""A table is read in one way with no warning, or refused with the arguments for each of its readings."""

import re

import numpy as np
import pandas as pd
import pytest

import eqlearn as eq
from eqlearn.cli.table_options import as_options
from eqlearn.io.tables import TableOptions, parse_table

pytestmark = pytest.mark.filterwarnings("error")

ROWS = "\nx,p,1,2\nx,q,3,4\ny,p,5,6\ny,q,7,8"
LOG = "a,b,winner\nAsh,Birch,a\nBirch,Ash,a\nBirch,Ash,b\nAsh,Birch,a\nCedar,Birch,b"


def parse(text, **options):
    return parse_table(text, TableOptions(**options))


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        (
            "0,1,2\n5,-2,3\n4,1,-6\n7,8,0",
            [("labels", "columns", [5, -2, 3]), ("labels", "both", [-2, 3]), ("labels", "none", [0, 1, 2])],
        ),
        (
            "lr,p,q,r\n0.1,.5,.6,.3\n0.01,.4,.5,.8\n0.001,.7,.2,.5",
            [("labels", "both", [0.5, 0.6, 0.3]), ("labels", "columns", [0.1, 0.5, 0.6, 0.3])],
        ),
        ("Move,1,2\nx,3,4\ny,5,6", [("labels", "both", [3, 4]), ("labels", "rows", [1, 2])]),
        (",5,1,3\n2,1,2,4\n7,1,0,6", [("labels", "both", [1, 2, 4])]),
        (";p;q;Summe\nx;1;2;3\ny;4;5;9\nSumme;5;7;12", [("verbatim", True, [1, 2, 3])]),
        (",p,q\np,1,2\nq,4,6\nMoyenne,2.5,4", [("verbatim", True, [1, 2])]),
        (",p,q\nx,1,2\ny,4,6\nTotal,0,9", [("verbatim", True, [1, 2])]),
        (",Ash,Birch,Strength\nAsh,.5,.7,9\nBirch,.3,.5,4", [("verbatim", True, [0.5, 0.7, 9])]),
        (",Nice,Mean,Miror\nNice,3,0,3\nMean,5,1,1\nMirror,3,2,3", [("verbatim", True, [3, 0, 3])]),
        (",A,B\nA,0,.6\nB,.4,0", [("bounds", (0, 1), [0.5, 0.6]), ("symmetric", False, [0, 0.6])]),
        (",A,B,C\nA,0,.62,.3\nB,.33,0,.8\nC,.65,.2,0", [("bounds", (0, 1), [0.5, 0.62, 0.3])]),
        (",A,B,C\nA,1,.6,.3\nB,.4,1,.8\nC,.7,.2,1", [("bounds", (0, 1), [0.5, 0.6, 0.3])]),
        (
            ",A,B,C\nA,0,.6,.3\nB,,0,.8\nC,,,0",
            [("bounds", (0, 1), [0.5, 0.6, 0.3]), ("bounds", (-1, 1), [0, 0.6, 0.3])],
        ),
        (
            "suspect1,suspect2,years1,years2" + ROWS,
            [("costs", ["years1", "years2"], [-1, -3]), ("payoffs", ["years1", "years2"], [1, 3])],
        ),
        ("a,b,avg_price_a,avg_price_b" + ROWS, [("costs", ["avg_price_a", "avg_price_b"], [-1, -3])]),
        ("a1,a2,u1,u2" + ROWS + "\nY,q,9,9", [("verbatim", False, [1, 3])]),
    ],
)
def test_each_argument_that_a_message_offers_gives_its_reading(text, readings):
    for name, value, first_row in readings:
        with pytest.raises(eq.InputError, match=re.escape(f"{name}={value!r}")):
            parse(text)
        assert parse(text, **{name: value}).payoffs[0, 0].tolist() == first_row


def test_matching_pennies_cannot_be_told_from_a_game_of_coordination():
    text = ",H,T\nH,1,-1\nT,-1,1"
    with pytest.raises(eq.InputError, match=r"symmetric=True.*symmetric=False"):
        parse(text)
    assert [parse(text, symmetric=choice).payoffs[1, 0, 0] for choice in (True, False)] == [1, -1]


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        (",a,b,c\na,1,2,3\nb,4,0,6", (2, 3)),
        (",R,P,S\nR,0,-1,1\nP,1,0,-1\nS,-1,1,0\nWell,1,-1,1", (4, 3)),
        (",Left,Right,Stay\nLeft,1,9,8\nRight,9,2,8\nCentre,7,7,0", (3, 3)),
        (",Ash,Birch,Cedar\nAsh,.5,.7,.6\nBirch,.3,.5,.4\nCedar,.4,.6,.5", (3, 3)),
        (",R,P,S,Random\nR,0,-1,1,0\nP,1,0,-1,0\nS,-1,1,0,0\nRandom,0,0,0,0", (4, 4)),
        ("1,2,3\n4,5,6\n7,8,9\n10,11,12", (4, 3)),
        ("3,1\n0,2\n4,1\n1,5\n2,0", (5, 2)),
        ("R,P,S\n1,0,2\n2,1,0\n0,2,1", (3, 3)),
        ("attacker,defender,value_att,value_def" + ROWS, (2, 2)),
        ("firm1,firm2,revenue1,revenue2" + ROWS, (2, 2)),
        ("a1,a2,u1,u2\nL,l,1,2\nL,r,3,4\nR,l,5,6\nR,r,7,8", (2, 2)),
        ("a1,a2,u1,u2" + ROWS.replace("y", "X") * 2, (2, 2)),
    ],
)
def test_ordinary_tables_are_not_questioned(text, shape):
    assert parse(text).shape == shape


def test_few_matrices_of_whole_numbers_are_taken_for_anything_else():
    rng, refused = np.random.default_rng(0), 0
    for shape in [(3, 2), (4, 3), (3, 3), (3, 4), (6, 4), (5, 2), (20, 20), (18, 40), (12, 5), (10, 3)] * 20:
        try:
            parse(pd.DataFrame(rng.integers(0, 20, shape)).to_csv(header=False, index=False))
        except eq.InputError:
            refused += 1
    assert refused <= 4


@pytest.mark.parametrize("spelling", ["ASH", "ash", "Ash."])
def test_a_name_in_another_letter_case_is_the_same_agent(spelling):
    clean, text = parse(LOG), LOG.replace("Ash", spelling, 1)
    game = parse(text)
    assert game.action_labels == clean.action_labels
    np.testing.assert_equal((game.payoffs, game.counts), (clean.payoffs, clean.counts))
    assert parse(text, verbatim=True).shape == (4, 4)


def test_a_winner_may_be_spelt_as_any_of_its_names_is():
    game = parse("a,b,winner\nAsh,Birch,ASH\nBIRCH,Ash,ash.\nAsh,Birch,Birch\nash,Birch,Ash")
    assert (game.action_labels[0], game.payoffs[0, 0, 1]) == (("Ash", "Birch"), 0.75)


def test_spellings_that_meet_each_other_may_be_two_agents():
    text = LOG + "\nASH,Ash,a"
    with pytest.raises(eq.InputError, match=r"'Ash' and 'ASH'.*verbatim=False.*verbatim=True"):
        parse(text)
    assert [parse(text, verbatim=choice).shape[0] for choice in (False, True)] == [3, 4]


def test_an_array_with_two_readings_is_refused_unless_we_saved_it(tmp_path):
    pairs = np.array([[[3, 3], [0, 5]], [[5, 0], [1, 1]]], float)
    for table in pairs, np.array([[[3, 2], [0, 0]], [[0, 0], [1, 4]]]):
        np.save(tmp_path / "a.npy", table)
        with pytest.raises(eq.InputError, match=r"pairs=True for the last.*pairs=False"):
            eq.load_game(tmp_path / "a.npy")
        assert np.array_equal(eq.load_game(tmp_path / "a.npy", pairs=False).payoffs, table)
    eq.save_game(eq.FiniteGame(pairs), tmp_path / "a.npy")
    assert np.array_equal(eq.load_game(tmp_path / "a.npy").payoffs, pairs)
    assert np.array_equal(np.load(tmp_path / "a.npy"), pairs)


def test_commands_offer_the_arguments_as_options():
    assert as_options("labels='both', or verbatim=False") == "--labels both, or --no-verbatim"
    with pytest.raises(eq.InputError, match="labels must be one of"):
        parse("1,2", labels="top")


@pytest.mark.parametrize(
    ("text", "cause", "settled", "first_row"),
    [
        ("a,b,games,win rate,winner\nx,y,1000,0.51,x", "series", {"payoffs": "win rate"}, [0.51]),
        ("winner,loser,score,games\nx,y,51-49,100", "series", {"counts": "score"}, [0.5, 0.51]),
        ("a,b,games,winner\nx,y,5,x\nz,x,7,z", "series", {"counts": True}, [0.5, 0, 1]),
        ("a,b,winner,proportion\nx,y,x,0.9\nx,y,y,0.1", "whole counts", {"counts": True}, [0.5, 0.5]),
        (",x,y,z\nx,-,3,1\ny,1,-,4\nz,3,0,-", "count games", {"counts": True}, [0.5, 0.75, 0.25]),
        ("Games won,x,y\nx,-,7\ny,3,-", "count games", {"counts": False}, [5, 7]),
        ("winner \\ loser,x,y\nx,-,7\ny,3,-", "count games", {"counts": True}, [0.5, 0.7]),
        (",Ash,Birch\nAsh,.5,.42\nBirch,.18,.5", "ties", {"symmetric": False}, [0.5, 0.42]),
        ("L-W,x,y\nx,,3-7\ny,7-3,", "may be costs", {"costs": True}, [0.5, 0.7]),
        ("winner,loser,margin\nx,y,2\nx,y,0\nx,y,1", "no winning margin", {"winner": "winner"}, [0.5, 1]),
    ],
)
def test_summaries_of_games_are_not_taken_at_face_value(text, cause, settled, first_row):
    with pytest.raises(eq.InputError, match=cause):
        parse(text)
    np.testing.assert_allclose(parse(text, **settled).payoffs[0, 0], first_row)


@pytest.mark.parametrize("repeats", [1, 100])
@pytest.mark.parametrize("title", ["", "Spring league, week 3, all games, by hand, final\n"])
@pytest.mark.parametrize(
    ("header", "rows", "share"),
    [
        ("winner,loser,draw", "x,y,\ny,x,\nx,y,\nx,y,yes\n", 0.625),
        ("a,b,winner,notes", "x,y,x,\nx,y,y,\nx,y,x,\nx,y,x,rain\n", 0.75),
        ("a,b,winner,notes,more", "x,y,x,,\nx,y,y,,\nx,y,x,,\nx,y,x,,\n", 0.75),
        ("team,opp,W/L,notes", "x,y,W,\nx,y,L,\nx,y,W,\nx,y,W,\n", 0.75),
    ],
)
def test_a_log_of_names_may_end_in_columns_that_are_mostly_empty(header, rows, share, title, repeats):
    log = parse(f"{title}{header}\n{rows * repeats}")
    assert (log.payoffs[0, 0, 1], log.counts[0, 1]) == (share, 4 * repeats)


def test_a_ranking_shares_out_the_ties_that_win_rates_leave():
    ranking = eq.rank(parse(",Ash,Birch\nAsh,.5,.48\nBirch,.42,.5"))
    assert ranking.rating.to_dict() == pytest.approx({"Ash": 0, "Birch": -0.03})


@pytest.mark.parametrize(("heading", "games"), [("game_id", 4), ("id", 2)])
def test_games_with_ids_of_their_own_all_count_though_they_mirror_each_other(heading, games):
    log = parse(f"{heading},player,opponent,result\n7,x,y,win\n9,y,x,loss\n12,x,z,loss\n15,z,x,win")
    assert len(log.samples) == games
