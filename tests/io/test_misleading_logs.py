"""Logs that look like another game, and must not be read as that one."""

import numpy as np
import pandas as pd
import pytest

import eqlearn as eq
from eqlearn.io.tables import TableOptions, parse_table

pytestmark = pytest.mark.filterwarnings("error")

NAMES = np.array(["Ash", "Birch", "Cedar"])
RNG = np.random.default_rng(0)
FIRST = RNG.integers(0, 3, 90)
SECOND = (FIRST + RNG.integers(1, 3, 90)) % 3
GOALS, CONCEDED = RNG.poisson(3 - FIRST), RNG.poisson(3 - SECOND)
WON = GOALS > CONCEDED
WINNER, LOSER = np.where(WON, FIRST, SECOND), np.where(WON, SECOND, FIRST)
HIGH, LOW = RNG.integers(70, 90, 90), RNG.integers(50, 70, 90)
PAIRS = {"a": NAMES[FIRST], "b": NAMES[SECOND]}


def three_pairs(header, *results, **options):
    rows = [f"{pair},{result}" for pair, result in zip(["X,Y", "X,Z", "Y,Z"], results, strict=True)]
    return parse_table("\n".join([header, *rows]), TableOptions(**options))


def result(game, first="X", second="Y"):
    return game.payoffs[0, game.action_labels[0].index(first), game.action_labels[1].index(second)]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"Season": 2020, "WTeamID": WINNER, "WScore": HIGH, "LTeamID": LOSER, "LScore": LOW}, "winner="),
        ({"h": FIRST, "v": SECOND, "hg": GOALS, "vg": CONCEDED}, "could be a log"),
        ({"date": pd.date_range("2020", periods=90), "h": FIRST, "v": SECOND, "x": HIGH}, "could be a log"),
        ({"home_id": [1, 2], "away_id": [3, 4], "hg": [0, 2], "ag": [5, 1]}, "could be a log"),
        ({"WTeam": NAMES[WINNER], "WScore": HIGH, "LTeam": NAMES[LOSER], "LScore": LOW}, "the winner's"),
        (PAIRS | {"score2": CONCEDED, "score1": GOALS}, "another order"),
        (PAIRS | {"reward_1": CONCEDED, "reward_0": GOALS}, "another order"),
        (PAIRS | {"goals_against": CONCEDED, "goals_for": GOALS}, "another order"),
        (PAIRS | {"won": WON, "points": HIGH}, "two measures"),
        (PAIRS | {"a_lost": ~WON}, "if less is better"),
        (PAIRS | {"rank_a": 2 - WON, "rank_b": 1 + WON}, "if less is better"),
        (PAIRS | {"set_score": HIGH % 2, "winner": 2 - WON}, "which side won"),
        (PAIRS | {"score": 1 + np.sign(GOALS - CONCEDED)}, "pass bounds="),
    ],
)
def test_a_log_with_two_readings_is_refused(columns, message):
    frame = pd.DataFrame(columns)
    with pytest.raises(eq.InputError, match=message):
        eq.load_game(frame)
    with pytest.raises(eq.InputError, match=message):
        parse_table(frame.to_csv(index=False))


def test_a_tall_table_of_whole_numbers_can_still_be_a_matrix():
    frame = pd.DataFrame({"x": FIRST, "y": SECOND, "z": GOALS, "v": CONCEDED})
    assert np.array_equal(eq.load_game(frame, symmetric=False).payoffs[0], frame)
    assert np.array_equal(eq.load_game(frame.rename(index="task {}".format)).payoffs[0], frame)


def test_seats_that_are_counted_from_0_pair_in_order():
    game = eq.load_game(pd.DataFrame(PAIRS | {"reward_0": GOALS, "reward_1": CONCEDED}))
    assert result(game, "Ash", "Birch") == pytest.approx(GOALS[(FIRST == 0) & (SECOND == 1)].mean())


@pytest.mark.parametrize(
    "header", ["deck,vs,opponent_win_rate", "home,away,visitor_win_rate", "model_1,model_2,b_win_rate"]
)
def test_the_second_players_rate_is_not_taken_for_the_firsts(header):
    with pytest.raises(eq.InputError, match="about the second player"):
        three_pairs(header, 0.3, 0.1, 0.4)
    assert result(three_pairs(header, 0.3, 0.1, 0.4, actions=[1, 0])) == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("header", "expected"),
    [("agent,opponent,win_rate_vs_opponent", 0.3), ("a,b,b_vs_a_win_rate", 0.7), ("p0,p1,win_rate_a", 0.3)],
)
def test_a_rate_against_a_player_is_the_others(header, expected):
    assert result(three_pairs(header, 0.3, 0.1, 0.4)) == pytest.approx(expected)


def test_ties_are_not_taken_for_losses_or_dropped():
    for other in "draw_rate", "loss_rate":
        with pytest.raises(eq.InputError, match="shows ties"):
            three_pairs(f"a,b,win_rate,{other}", ".3,.6", ".2,.7", ".4,.4")
    assert result(three_pairs("a,b,win_rate,loss_rate", ".3,.7", ".2,.8", ".4,.6")) == 0.3
    with pytest.raises(eq.InputError, match="more games than wins and losses"):
        three_pairs("a,b,wins_a,wins_b,games", "3,1,10", "2,1,10", "4,2,10")
    assert result(three_pairs("a,b,wins_a,wins_b,games", "3,1,4", "2,1,3", "4,2,6")) == 0.75


def test_a_result_beside_the_winner_and_the_loser_marks_ties():
    marks = np.where(GOALS == CONCEDED, "draw", "win")
    game = eq.load_game(pd.DataFrame({"winner": NAMES[WINNER], "loser": NAMES[LOSER], "result": marks}))
    scores = (np.sign((GOALS - CONCEDED) * (SECOND - FIRST)) + 1) / 2
    assert result(game, "Ash", "Birch") == pytest.approx(scores[FIRST + SECOND == 1].mean())


@pytest.mark.parametrize("count", ["wins", "times"])
def test_a_winner_and_a_loser_may_have_a_count(count):
    game = parse_table(f"winner,loser,{count}\nX,Y,7\nY,X,3\nX,Z,9\nZ,X,1")
    assert result(game) == pytest.approx(0.7)
    assert game.observed.queries == 20


@pytest.mark.parametrize("count", ["sample_size", "GP", "n_trials"])
def test_rates_with_a_count_are_not_exact(count):
    assert three_pairs(f"a,b,win_rate,{count}", ".7,10", ".9,10", ".6,10").observed.queries == 30


def test_a_match_with_a_row_for_each_side_counts_once():
    once = pd.DataFrame(PAIRS | {"match_id": range(90), "winner": NAMES[WINNER]})
    twice = pd.concat([once, once.rename(columns={"a": "b", "b": "a"})], ignore_index=True)
    assert eq.load_game(twice).observed.queries == 90


def test_a_triangle_of_zeros_is_not_taken_for_losses():
    with pytest.raises(eq.InputError, match="one triangle holds only 0"):
        parse_table(",X,Y,Z\nX,0.5,0.7,0.9\nY,0,0.5,0.6\nZ,0,0,0.5")


@pytest.mark.parametrize("header", ["Team,P,W,D,L,Pts", ",played,won,drawn,lost,GD"])
def test_standings_are_not_a_matrix(header):
    text = f"{header}\nAsh,4,3,1,0,10\nBirch,4,1,1,2,4\nCedar,4,1,0,3,3"
    with pytest.raises(eq.InputError, match="standings"):
        parse_table(text)
    assert parse_table(text, TableOptions(symmetric=False)).shape == (3, 5)


def test_a_log_of_numbers_without_headings_is_not_a_matrix():
    def text(*columns):
        return "\n".join(",".join(map(str, row)) for row in zip(*columns, strict=True))

    with pytest.raises(eq.InputError, match="could be a log"):
        parse_table(text(np.arange(90), FIRST, SECOND, HIGH, LOW))
    with pytest.raises(eq.InputError, match="could be a log"):
        parse_table(text(np.arange(90), FIRST, FIRST[::-1], GOALS, GOALS[::-1]))
    assert parse_table(text(*np.random.default_rng(1).integers(0, 9, (5, 90)))).shape == (90, 5)


@pytest.mark.parametrize(
    "text",
    [
        "h,v,hg,vg\n2,3,1,1\n1,2,0,3\n3,1,2,2",
        "1,2\n2,3\n1,3\n3,2\n" * 3,
        ",h,v,r\n0,7,8,1\n1,8,9,0\n2,9,7,1",
        "1.0,2.0,1.0\n2.0,3.0,0.0\n3.0,1.0,0.5\n1.0,4.0,0.0",
        "\n".join(f"{game},{(7 * game + 3) % 40},{game % 3}.5,2,0" for game in range(40)),
    ],
)
def test_a_short_or_sparse_log_of_numbers_is_not_read_as_a_matrix(text):
    with pytest.raises(eq.InputError, match=r"could be a log.*actions=.*symmetric=False"):
        parse_table(text)
    assert not parse_table(text, TableOptions(symmetric=False)).empirical


def test_an_outcome_of_0_or_1_may_number_the_winner():
    with pytest.raises(eq.InputError, match=r"winner='outcome' if 0 means.*payoffs='outcome'"):
        three_pairs("a,b,outcome", 1, 0, 1)
    assert result(three_pairs("a,b,outcome", 1, 0, 1, winner="outcome")) == 0
    assert result(three_pairs("a,b,outcome", 1, 0, 1, payoffs="outcome")) == 1
    assert result(three_pairs("agent,opponent,outcome", 1, 0, 1)) == 1


@pytest.mark.parametrize("results", ["u1,u2", "wins,losses"])
def test_a_sweep_over_steps_is_not_averaged_even_within_another(results):
    rows = [f"{tax},{step},{pair},{step + 1},3" for tax in "01" for step in (0, 8) for pair in ("X,Y", "X,Z")]
    text = "\n".join([f"tax,step,a1,a2,{results}", *rows])
    with pytest.raises(eq.InputError, match="depend on the column 'step'"):
        parse_table(text, TableOptions(where={"tax": 0}))
    last = parse_table(text, TableOptions(where={"tax": 0, "step": 8}, symmetric=False))
    assert result(last) == (9 if results == "u1,u2" else 0.75)


@pytest.mark.parametrize(("scores", "mark"), [(["winner_score", "loser_score"], ","), (["score"], "-")])
def test_equal_scores_beside_a_winner_may_be_a_tie(scores, mark):
    table = ",".join(["winner", "loser", *scores]), f"1{mark}1", f"2{mark}0", f"3{mark}1"
    with pytest.raises(eq.InputError, match="line 2 has a winner, but equal scores"):
        three_pairs(*table)
    assert result(three_pairs(*table, winner="winner")) == 1
    by_scores = three_pairs(*table, winner=scores)
    assert (result(by_scores), result(by_scores, "X", "Z")) == (0.5, 1)


@pytest.mark.parametrize("heading", ["score", "result", "FT"])
def test_scorelines_are_read_as_the_argument_says(heading):
    table = f"home,away,{heading}", "3-1", "0:0", "1 - 2"
    with pytest.raises(eq.InputError, match=f"winner='{heading}'.*counts='{heading}'.*payoffs='{heading}'"):
        three_pairs(*table)
    readings = {"winner": heading}, {"counts": heading}, {"payoffs": heading, "counts": True}
    assert [result(three_pairs(*table, **reading)) for reading in readings] == [1, 0.75, 3]


def test_two_scores_go_with_the_agents_by_name_or_else_in_order():
    table = "away,home,score", "2-1", "0-2", "3-1"
    with pytest.raises(eq.InputError, match=r"actions=\['home', 'away'\] if it is about 'home'"):
        three_pairs(*table, winner="score")
    assert result(three_pairs(*table, winner="score", actions=["away", "home"])) == 1
    assert result(three_pairs(*table, winner="score", actions=["home", "away"])) == 0
    scores = ["loser_score", "winner_score"]
    assert result(three_pairs(f"loser,winner,{','.join(scores)}", "0,1", "1,1", "0,2", winner=scores)) == 0


def test_a_flag_marks_ties_but_a_tie_break_does_not():
    assert result(three_pairs("a,b,winner,tie", "a,1", "b,0", "a,0")) == 0.5
    assert result(three_pairs("home,away,home_win,draw,away_win", "0,1,0", "1,0,0", "0,0,1")) == 0.5
    assert result(three_pairs("winner,loser,tie_break,draw_size", "1,32", "0,32", "0,64")) == 1


def test_a_table_that_fits_two_forms_is_refused():
    with pytest.raises(eq.InputError, match=r"several ways; pass winner='winner'.*counts=\['wins'"):
        three_pairs("a,b,winner,wins,losses", "X,3,1", "Z,0,2", "Y,5,4")


@pytest.mark.parametrize("delimiter", ", ")
@pytest.mark.parametrize("rows", ["X,.5,.7,.4/Y,.5,.8/Z,.5", "X,.7,.4/Y,.8/Z", "X/Y,.3/Z,.6,.2"])
def test_a_triangle_may_leave_out_its_empty_cells(rows, delimiter):
    game = parse_table(f",X,Y,Z/{rows}".replace("/", "\n").replace(",", delimiter))
    np.testing.assert_allclose(game.payoffs[0], [[0.5, 0.7, 0.4], [0.3, 0.5, 0.8], [0.6, 0.2, 0.5]])


def test_a_triangle_without_names_is_named_as_one():
    with pytest.raises(eq.InputError, match="form a triangle"):
        parse_table(".5,.7,.4\n.5,.8\n.5")


def test_a_matrix_of_wins_must_be_square():
    with pytest.raises(eq.InputError, match="the same agents as its rows and as its columns"):
        parse_table("1,2,3\n4,5,6", TableOptions(counts=True))
