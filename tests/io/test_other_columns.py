"""A column or a line that could change the game is read or questioned. The others are named, and left out."""

import io
import re

import numpy as np
import pandas as pd
import pytest

import eqlearn as eq
from tests.io.test_captions_and_headers import RATES
from tests.io.test_misleading_logs import FIRST, HIGH, NAMES, PAIRS, SECOND, result, three_pairs
from tests.io.test_whose_results import IS_WHITE, SCORES, is_the_log, parse, spelt

pytestmark = pytest.mark.filterwarnings("error")

LOG = pd.DataFrame(PAIRS | {"winner": spelt("a", "b", "tie")})
WHITE = np.where(IS_WHITE, NAMES[FIRST], NAMES[SECOND])
FOR_WHITE = np.where(IS_WHITE, SCORES, 1 - SCORES)
DILEMMA = "\nC,C,3,3,_\nC,D,0,5,_\nD,C,5,0,_\nD,D,1,1,_"


@pytest.mark.parametrize("heading", [0, "size", "total", "weight", "Anzahl"])
@pytest.mark.parametrize("groups", [{}, {"language": np.where(IS_WHITE, "en", "de")}])
def test_numbers_beside_distinct_rows_may_count_them(heading, groups):
    tally = LOG.assign(**groups).value_counts().reset_index(name=heading)
    with pytest.raises(eq.InputError, match=f"counts='{heading}'.*counts=True"):
        eq.load_game(tally)
    assert is_the_log(tally, counts=str(heading))
    assert len(eq.load_game(tally, counts=True).samples) == len(tally)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("winner,loser,n_wins\nX,Y,9\nY,X,1", {"counts": "n_wins"}),
        ("winner,loser,total\nX,Y,4\nY,X,1\nX,Y,5", {"counts": "total"}),
        ("a,b,wins,total\nX,Y,9,10\nY,Z,2,3", {"winner": "wins", "counts": "total"}),
        ("a,b,margin,total\nX,Y,2,7\nX,Y,-1.5,2\nX,Y,-2,1", {"payoffs": "margin", "counts": "total"}),
    ],
)
def test_a_count_is_neither_dropped_nor_taken_for_a_payoff(text, options):
    with pytest.raises(eq.InputError, match=", ".join(f"{name}={at!r}" for name, at in options.items())):
        parse(text)
    assert result(parse(text, **options)) == pytest.approx(0.9)


def test_a_tally_of_0_is_no_game():
    game = parse("a,b,winner,Freq\nX,Y,a,9\nX,Y,b,1\nY,X,a,0\nY,X,b,10")
    assert (len(game.samples), result(game)) == (20, 0.95)


@pytest.mark.parametrize("rows", [90, 4])
def test_a_plain_log_loads_with_its_other_columns_named(rows):
    others = {"id": HIGH, "prompt": "Draw a cat", "elo_a": HIGH, "clock_a": HIGH, "clock_b": HIGH}
    for more in {}, {"date": "2024-01-05", "moves": HIGH}, {"seed": HIGH}:
        game = eq.load_game(LOG.assign(**others, **more)[:rows])
        assert len(game.samples) == rows
        assert f"leaving out {repr([*others, *more])[1:-1]})" in game.reading
    assert "leaving out 'Elo'" in parse(",X,Y,Elo\nX,.5,.7,1600\nY,.3,.5,1500").reading


@pytest.mark.parametrize(("heading", "cell"), [("support", "2"), ("N_eval", "1"), ("halfwidth", "0.4")])
def test_payoffs_are_not_exact_beside_what_may_be_counts_or_errors(heading, cell):
    text = f"row,col,row_payoff,col_payoff,{heading}" + DILEMMA.replace("_", cell)
    with pytest.raises(eq.InputError, match=f"'{heading}' may.*counts=True.*counts=False"):
        parse(text)
    assert [parse(text, counts=counts).empirical for counts in (True, False)] == [True, False]


def test_usual_headings_of_counts_and_errors_need_no_argument():
    for heading in "num_sims", "ci95":
        assert parse(f"a1,a2,u1,u2,{heading}" + DILEMMA.replace("_", "2")).empirical
    assert not parse("a1,a2,u1,u2,total\nx,p,1,2,3\nx,q,3,4,7").empirical
    summary = LOG.assign(score=SCORES).groupby(["a", "b"]).score.agg(["mean", "size"])
    assert is_the_log(summary.reset_index(), bounds=(0, 1))


def test_a_column_that_is_headed_as_counts_may_be_none():
    for heading in "n", "episodes":
        assert is_the_log({heading: range(1, 91)} | PAIRS | {"score": SCORES})
    tennis = "winner,loser,games\nX,Y,12\nX,Y,13\nY,X,39"
    dated = "date,winner,loser,games\n5 May,X,Y,12\n6 May,Y,X,39"
    numbered = LOG[["a", "b"]].assign(margin=HIGH - 80, n=LOG.groupby(["a", "b"]).cumcount() + 1).to_csv()
    for text, rows in (tennis, 3), (dated, 2), (numbered, 90):
        with pytest.raises(eq.InputError, match=r"may not count games.*counts='\w+'.*counts=True"):
            parse(text)
        assert len(parse(text, counts=True).samples) == rows
    assert len(parse(tennis, counts="games").samples) == 64


def test_a_tally_under_another_heading_may_be_of_ties():
    table = "a,b,wins,losses,Patt", "3,1,4", "2,1,0", "4,2,1"
    with pytest.raises(eq.InputError, match=re.escape("counts=['wins', 'losses', 'Patt']")):
        three_pairs(*table)
    assert result(three_pairs(*table, counts=["wins", "losses", "Patt"])) == 5 / 8
    with pytest.raises(eq.InputError, match="'timeouts' may count ties"):
        three_pairs("a,b,wins,games,timeouts", "3,8,4", "2,3,0", "4,7,1")
    assert result(three_pairs("a,b,wins,losses,total", "3,1,4", "2,1,3", "4,2,6")) == 0.75


@pytest.mark.parametrize("marks", [{"termination": spelt("mate", "mate", "draw")}, {"draw": SCORES == 0.5}])
def test_a_flag_of_wins_beside_draws_does_not_make_them_losses(marks):
    columns = {"white": NAMES[FIRST], "black": NAMES[SECOND], "white_won": SCORES == 1} | marks
    with pytest.raises(eq.InputError, match="winner='white_won' to count the ties"):
        is_the_log(columns)
    assert is_the_log(columns, winner="white_won")


def test_a_winner_beside_a_draw_is_questioned():
    with pytest.raises(eq.InputError, match="'ending' calls some games a draw"):
        three_pairs("winner,loser,ending", "mate", "draw by repetition", "time")


def test_a_column_may_name_the_agent_who_had_a_side():
    results = {"result": spelt("1-0", "0-1", "1/2-1/2", FOR_WHITE)}
    assert is_the_log(PAIRS | {"white": WHITE} | results)
    assert is_the_log(PAIRS | {"white": WHITE} | results, actions=["a", "b"])
    assert is_the_log(PAIRS | {"black": WHITE, "result": spelt("0-1", "1-0", "½-½", FOR_WHITE)})
    assert is_the_log(PAIRS | {"server": WHITE, "winner": spelt(NAMES[FIRST], NAMES[SECOND], "tie")})
    colors = np.where(IS_WHITE, "white", "black")
    for doubtful in (
        {"starter": WHITE} | results,
        {"white": WHITE, "score": FOR_WHITE},
        {"color": colors, "white_score": FOR_WHITE},
    ):
        with pytest.raises(eq.InputError, match=f"may change with '{next(iter(doubtful))}'"):
            is_the_log(PAIRS | doubtful, actions=["a", "b"])


@pytest.mark.parametrize(
    "text",
    [
        RATES + "\nNote: win rate of the column player against the row player",
        RATES + "# lower is better",
        "Read down: each column is the agent, each row its opponent\n" + RATES,
        "How often the model on top beats the model on the left\n" + RATES,
        "How often the row is beaten by the column\n" + RATES,
        "Loss rates\n" + RATES + "\nNote: a win counts 1",
    ],
)
def test_any_line_may_turn_a_matrix_round(text):
    with pytest.raises(eq.InputError, match="costs=True if so"):
        parse(text)


@pytest.mark.parametrize(
    "line", ["Rows: player 1; columns: player 2", "The row's wins; columns are opponents", "Top 3 agents"]
)
def test_other_lines_do_not(line):
    assert eq.rank(parse(f'"{line}"\n{RATES}\n"Note: {line}"')).index[0] == "Z"


def test_a_double_round_robin_is_not_read_as_numbers():
    with pytest.raises(eq.InputError, match=r"'00'.*lists a pair's games"):
        parse(",X,Y,Z\nX,*,11,10\nY,00,*,10\nZ,01,01,*")


def test_seats_share_their_agents_however_few_the_games():
    game = three_pairs("a,b,score_a,score_b", "40,24", "50,14", "33,31")
    assert list(eq.rank(game).index) == ["X", "Y", "Z"]


@pytest.mark.parametrize(("results", "copies"), [({"winner": LOG.winner}, 1), ({"score": SCORES}, 3)])
def test_joined_files_read_as_one(results, copies):
    log = pd.concat([pd.DataFrame(PAIRS | results)] * copies)
    text = (
        log[:30].to_csv(index=False)
        + log[30:-9].to_csv(index=False)
        + "\ufeff"
        + log[-9:].to_csv(index=False)
    )
    for game in parse(text), eq.load_game(pd.read_csv(io.StringIO(text))):
        pd.testing.assert_frame_equal(game.to_frame(), eq.load_game(log).to_frame())


def test_the_advice_of_a_refusal_works():
    assert result(three_pairs("agent,opponent,lost", False, True, False, winner="lost")) == 1
    assert (
        result(three_pairs("agent,opponent,opponent_lost", False, True, False, winner="opponent_lost")) == 0
    )
    assert result(parse("prompt,rejected,chosen\np,Y,X\nq,Z,Y\nr,X,Z", winner="chosen")) == 1
    with pytest.raises(eq.InputError, match=r"'None' is neither.*write tie"):
        three_pairs("a,b,winner", "X", "None", "Z")


def test_a_grid_of_scores_can_go_by_the_higher():
    text = "Home \\ Away,X,Y,Z\nX,-,1-0,0-0\nY,9-0,-,7-0\nZ,0-1,0-5,-"
    with pytest.raises(eq.InputError, match="winner=True if the higher score wins"):
        parse(text)
    game = parse(text, winner=True)
    assert (len(game.samples), result(game), result(game, "X", "Z"), result(game, "Y", "Z")) == (
        6,
        0.5,
        0.75,
        1,
    )
    assert len(parse(",X,Y\nX,,2-1\nY,1-2,", winner=True).samples) == 1
