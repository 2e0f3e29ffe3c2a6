"""Whose results a table holds: each is read right, or refused with an argument that reads it right."""

import numpy as np
import pandas as pd
import pytest

import eqlearn as eq
from eqlearn.io.tables import TableOptions, parse_table
from tests.io.test_misleading_logs import CONCEDED, FIRST, GOALS, NAMES, PAIRS, SECOND, result, three_pairs

pytestmark = pytest.mark.filterwarnings("error")

SCORES = (np.sign(GOALS - CONCEDED) + 1) / 2
ASH_AGAINST_BIRCH = np.where(FIRST == 0, SCORES, 1 - SCORES)[FIRST + SECOND == 1].mean()
IS_WHITE = np.arange(90) % 3 > 0
SEATS = {"player": NAMES[FIRST], "opponent": NAMES[SECOND]}


def parse(text, **options):
    return parse_table(text, TableOptions(**options))


def spelt(won, lost, tied, scores=SCORES):
    return np.select([scores == 1, scores == 0], [won, lost], tied)


def is_the_log(columns, **options):
    game = parse(pd.DataFrame(columns).to_csv(index=False), **options)
    return game.observed.queries == 90 and result(game, "Ash", "Birch") == pytest.approx(ASH_AGAINST_BIRCH)


ONE_SIDED = [
    ("win_rate", [".7", ".9", ".6"]),
    ("wins,losses", ["7,3", "9,1", "6,4"]),
    ("wins,games", ["7,10", "9,10", "6,10"]),
    ("result", ["win", "win", "loss"]),
]


@pytest.mark.parametrize(("heading", "cells"), ONE_SIDED)
def test_results_beside_agents_in_no_evident_order_need_actions(heading, cells):
    for agents in ["adversary", "policy"], ["road", "home"]:
        table = ",".join([*agents, heading]), *cells
        with pytest.raises(eq.InputError, match=rf"actions=\['{agents[1]}', '{agents[0]}'\] if it is about"):
            three_pairs(*table)
        assert result(three_pairs(*table, actions=agents[::-1])) < 0.5
    assert result(three_pairs(f"baseline,model,{heading}", *cells)) < 0.5
    for agents in "x,y", "team,team.1", "bot_0,bot_1", "model,reference_model":
        assert result(three_pairs(f"{agents},{heading}", *cells)) > 0.5


def test_sides_with_actions_of_their_own_need_actions_unless_the_first_is_plainly_paid():
    rows = "\nx,p,1\nx,q,3\ny,p,5\ny,q,7"
    for header in "task,solver,score", "task,agent,payoff", "attacker,defender,score":
        with pytest.raises(eq.InputError, match="may be about the second player"):
            parse(header + rows)
        assert parse(header + rows, actions=[1, 0]).payoffs[0].tolist() == [[1, 5], [3, 7]]
    for header in "agent,task,score", "attacker,defender,payoff", "Ann action,Bob action,reward":
        assert parse(header + rows).payoffs[0].tolist() == [[1, 3], [5, 7]]


@pytest.mark.parametrize(("heading", "won"), [("home_win", 1), ("away_win", 0), ("won", 1), ("winner", 0)])
def test_a_flag_of_wins_does_not_number_the_winning_side(heading, won):
    assert result(three_pairs(f"home,away,{heading}", 1, 0, 1, winner=heading)) == won


@pytest.mark.parametrize(("against", "scored"), [("GA", "GF"), ("PA", "PF")])
def test_what_was_conceded_is_not_the_first_player_s_because_it_comes_first(against, scored):
    with pytest.raises(eq.InputError, match=rf"payoffs=\['{scored}', '{against}'\] to go by names"):
        three_pairs(f"team,opponent,{against},{scored}", "0,3", "1,2", "4,0")


def test_a_tally_may_name_its_player():
    assert result(three_pairs("a,b,b_wins,b_losses", "7,3", "9,1", "6,4")) == pytest.approx(0.3)


def test_a_matrix_whose_rows_are_opponents_holds_the_columns_results():
    log = pd.DataFrame({"agent": [*"XY"], "opponent": [*"YX"], "rate": [0.9, 0.1]})
    pivot = log.pivot_table(index="opponent", columns="agent", values=["rate"])
    assert result(eq.load_game(pivot)) == 0.9
    with pytest.raises(eq.InputError, match="already gives the results to the columns"):
        eq.load_game(pivot, costs=True)
    text = pivot["rate"].to_csv()
    for corner in "opponent", "away \\ home", "adversary \\ policy":
        with pytest.raises(eq.InputError, match=r"costs=True if so.*costs=False"):
            parse(text.replace("opponent", corner))
    assert [eq.rank(parse(text, costs=costs)).index[0] for costs in (True, False)] == ["X", "Y"]
    tally = pd.crosstab(pd.Series([*"YYYX"], name="loser"), pd.Series([*"XXXY"], name="winner"))
    assert result(eq.load_game(tally, counts=True)) == result(eq.load_game(tally.T, counts=True)) == 0.75
    assert result(parse(tally.to_csv(), counts=True, costs=True)) == 0.75
    assert result(parse("loser \\ winner,X,Y\nX,,1-3\nY,3-1,")) == 0.75
    assert result(parse("Y,X,loser \\ winner\n.25,,X\n,.75,Y")) == 0.75


def test_both_results_of_a_pair_count_if_they_differ():
    assert result(parse(",X,Y,Z\nX,,.9,\nY,.3,,.2\nZ,,.8,", bounds=(0, 1))) == pytest.approx(0.8)


def test_costs_apply_to_a_league_with_unplayed_pairs():
    game = parse(",X,Y,Z\nX,,.1,\nY,.9,,.2\nZ,,.8,", costs=True)
    assert (result(game), game.even, game.bounds[0].tolist()) == (-0.1, -0.5, [-1, 0])


@pytest.mark.parametrize(
    ("heading", "cells", "even"),
    [("loss_rate", [0.1, 0.2, 0.3], -0.5), ("loss_pct", [10, 20, 30], -50), ("a_lost", [0, 0, 1], -0.5)],
)
def test_costs_keep_their_own_even_result(heading, cells, even):
    game = three_pairs(f"a,b,{heading}", *cells, costs=heading)
    assert (result(game, "X", "X"), eq.rank(game).index[0]) == (even, "X")


def test_losses_beside_games_are_a_total():
    game = three_pairs("a,b,losses,games", "1,10", "20,100", "6,20", costs="losses", bounds=(0, 1))
    assert (result(game), result(game, "Z", "X")) == pytest.approx((-0.1, -0.8))


def test_places_are_costs_and_are_offered_in_the_players_order():
    text = "a,b,position_b,position_a\nX,Y,2,1\nZ,X,1,2\nY,Z,1,2"
    with pytest.raises(eq.InputError, match=r"costs=\['position_a', 'position_b'\]"):
        parse(text)
    game = parse(text, costs=["position_a", "position_b"])
    assert (result(game), result(game, "X", "Z"), eq.rank(game).index[0]) == (-1, -1, "X")


def test_scores_stay_with_the_agents_beside_them():
    text = "Visitor,PTS,Home,PTS.1\nX,100,Y,90\nY,80,X,99"
    assert result(parse(text, winner=["PTS", "PTS.1"])) == 1
    assert result(parse(text.replace("Visitor", "p1").replace("Home", "p2"), winner=["PTS", "PTS.1"])) == 1
    with pytest.raises(eq.InputError, match="about the second player"):
        parse(text, winner=["PTS.1", "PTS"])
    with pytest.raises(eq.InputError, match="which side is first"):
        three_pairs("away,home,result", "V", "G", "V", sides=("V", "G"))


@pytest.mark.parametrize(
    ("side", "words"),
    [
        ({"color": np.where(IS_WHITE, "white", "black")}, ("1-0", "0-1", "1/2-1/2")),
        ({"opponent_colour": np.where(IS_WHITE, "B", "W")}, ("White", "Black", "draw")),
        ({"is_black": ~IS_WHITE}, ("1-0", "0-1", "½-½")),
        ({"venue": np.where(IS_WHITE, "Home", "Away")}, ("H", "A", "D")),
    ],
)
def test_a_column_may_say_which_side_the_first_player_had(side, words):
    assert is_the_log(SEATS | side | {"result": spelt(*words, np.where(IS_WHITE, SCORES, 1 - SCORES))})
    assert is_the_log(SEATS | side | {"result": spelt("W", "L", "D")})


def test_an_agent_and_its_opponent_have_no_fixed_colours():
    with pytest.raises(eq.InputError, match="sides="):
        three_pairs("player,opponent,winner", "white", "black", "white")


@pytest.mark.parametrize(
    "results",
    [
        {"result": spelt("1\u20130", "0\u20131", "½\u2013½")},
        {"result": spelt("1 - 0", "0 - 1", "1/2 - 1/2")},
        {"result": spelt("1:0", "0:1", "½:½")},
        {"result": spelt("1", "2", "X")},
        {"verdict": spelt("A>>B", "B>A", "A=B")},
        {"loser": spelt(NAMES[SECOND], NAMES[FIRST], "tie")},
        {"loser": spelt("b", "a", "tie")},
        {"winner": spelt("a", "b", "tie"), "status": spelt("mate", "mate", "drawn game"), "hg": GOALS},
        {"winner": spelt("a", "b", "tie"), "a_title": "GM", "b_title": np.where(IS_WHITE, "GM", "IM")},
    ],
)
def test_more_ways_to_say_who_won(results):
    assert is_the_log(PAIRS | results)
    assert is_the_log(PAIRS | results, winner=next(iter(results)))


def test_a_planned_parameter_is_a_sweep_but_what_follows_from_the_game_is_not():
    log = pd.DataFrame(
        {"a": [*"XY"] * 80 + ["X"], "b": [*"YX"] * 80 + ["Y"], "winner": [*"aaabbbab"] * 20 + ["a"]}
    )
    assert len(eq.load_game(log.assign(status=log.winner.map({"a": "mate", "b": "flag"}))).samples) == 161
    with pytest.raises(eq.InputError, match="depend on the column 'tax'"):
        eq.load_game(log.sort_values("winner").assign(tax=np.arange(161) // 70))


def test_agents_may_be_called_by_numbers_or_as_comments_start():
    game = parse("model_a,model_b,winner\n1.10,1.1,model_a\n1.1,1.10,model_b\n1.10,2,model_a\n2,1.1,model_a")
    assert result(game, "1.10", "1.1") == 1
    game = parse("a,b,winner\nX,Y,a\n# 2,X,a\n# X,Y,b\n# new,Y,a\nY,# new,b\nX,Y,a")
    assert (len(game.samples), result(game), result(game, "# 2", "X")) == (5, 1, 1)


def test_copies_of_a_match_count_once_but_the_games_of_a_series_all_count():
    log = pd.DataFrame({"match_id": range(90), **PAIRS, "score": SCORES})
    assert is_the_log(pd.concat([log] * 3))
    assert "without 180 copies" in eq.load_game(pd.concat([log] * 3, ignore_index=True)).reading
    assert len(eq.load_game(pd.concat([log, log.assign(score=SCORES[::-1])])).samples) == 180


def test_percents_of_at_most_1_need_bounds():
    table = "a,b,win %", 0.5, 1, 1
    with pytest.raises(eq.InputError, match=r"bounds=\(0, 100\).*bounds=\(0, 1\)"):
        three_pairs(*table)
    assert [result(three_pairs(*table, bounds=(0, top)), "Y", "X") for top in (100, 1)] == [99.5, 0.5]
    assert result(three_pairs("a,b,win %", "70%", "80%", "60%")) == 0.7


def test_fractions_may_be_wins_out_of_games():
    text = ",X,Y,Z\nX,,2/3,3/5\nY,1/3,,2/3\nZ,2/5,1/3,"
    with pytest.raises(eq.InputError, match="counts=True for wins out of games"):
        parse(text)
    counted, exact = parse(text, counts=True), parse(text, pairs=False)
    assert (len(counted.samples), exact.empirical) == (11, False)
    np.testing.assert_allclose(counted.payoffs[0], exact.payoffs[0])


def test_bounds_settle_a_diagonal_of_zeros_among_percents():
    text = ",X,Y,Z\nX,0,60,70\nY,40,0,60\nZ,30,40,0"
    with pytest.raises(eq.InputError, match=r"bounds=\(0, 100\)"):
        parse(text)
    assert parse(text, bounds=(0, 100)).payoffs[0].tolist() == [[50, 60, 70], [40, 50, 60], [30, 40, 50]]


def test_more_forms_of_a_matrix():
    assert result(parse(",X,Y\nX,,7.5-2.5\nY,2.5-7.5,")) == 0.75
    assert result(parse(",X,Y\nX,,7.5\nY,2.5,", counts=True)) == 0.75
    assert result(parse(",vs Y,vs X\nX,.75,\nY,,.25")) == 0.75
    assert result(parse(",,X,Y,Z\n,X,,.75,1\n,Y,.25,,1\n,Z,0,0,\n\n,Source: us")) == 0.75


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("White,Black,Result\nX,Y,1-0\nY,X,*\nX,Y,0-1", r"line 3.*'\*' marks an unfinished game"),
        ("p1,p2,p3,winner\nx,y,z,p1\ny,z,x,p3", "two players only"),
        ("agent,opponent,W-D-L\nX,Y,10-3-2\nY,Z,1-3-4", "columns headed wins, losses and ties"),
        ("a,b,score\nX,Y,2/3\nY,Z,3/5", "may be wins out of games"),
        (",X,Y,Z\nX,,2/3,3/5\nY,,,2/3\nZ,,,", "counts=True"),
        (",X,Y,Z,All\nX,,.6,.8,.7\nY,.4,,.6,.5\nZ,.2,.4,,.3\nAll,.3,.5,.7,.5", "'All' sums up"),
        (
            ",X,Y,Z,V\nW,.6,.7,.8,.9\nX,,.6,.7,.8\nY,,,.6,.7\nZ,,,,.6",
            r"each of \['W', 'V'\] a row and a column",
        ),
    ],
)
def test_a_refusal_names_the_real_cause(text, cause):
    with pytest.raises(eq.InputError, match=cause):
        parse(text)


def test_a_triangle_or_a_diagonal_of_filler_is_not_taken_for_results():
    with pytest.raises(eq.InputError, match=r"one triangle holds only 0\.5"):
        parse(",A,B,C\nA,0.5,0.55,0.6\nB,0.5,0.5,0.45\nC,0.5,0.5,0.5\n")
    for filler in "-1", "0":
        game = parse(",A,B,C\nA,_,0.7,0.6\nB,0.3,_,0.2\nC,0.4,0.8,_\n".replace("_", filler))
        assert game.payoffs[0].diagonal().tolist() == [0.5] * 3
    assert parse(",A,B,C\nA,0.5,1,1\nB,0,0.5,1\nC,0,0,0.5\n").payoffs[0, 2, 0] == 0


def test_three_points_for_a_win_are_no_scale_for_a_league():
    with pytest.raises(eq.InputError, match="a tie is not half a win"):
        eq.load_game(pd.DataFrame({**SEATS, "points": spelt(3, 0, 1)}), bounds=(0, 3))


def test_columns_beside_ties_may_be_each_side_s_wins():
    text = "a,b,model_a,model_b,tie\nAsh,Birch,12,4,4\nBirch,Ash,6,14,0\n"
    with pytest.raises(eq.InputError, match=r"counts=\['model_a', 'model_b', 'tie'\]"):
        parse(text)
    assert parse(text, counts=["model_a", "model_b", "tie"]).payoffs[0, 0, 1] == pytest.approx(0.7)
