"""What stands round a table's numbers: titles, captions, a second header row, and a cross-table's columns."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eqlearn as eq
from eqlearn.io.tables import TableOptions, parse_table

pytestmark = pytest.mark.filterwarnings("error")

RATES = ",X,Y,Z\nX,,.3,.2\nY,.7,,.4\nZ,.8,.6,\n"
PAIRS = ',a,b\na,"(1, 1)","(3, 0)"\nb,"(0, 3)","(2, 2)"\n'
RUNS = pd.DataFrame({"agent": [*"XXXXYYYY"], "task": [*"ssttsstt"], "loss": [1, 2, 2, 4, 5, 7, 6, 9]})


def parse(text, **options):
    return parse_table(text, TableOptions(**options))


@pytest.mark.parametrize(
    "above",
    [
        "Loss rate of row against column\n",
        "Our league\nScores (lower is better)\n",
        "# how often the row loses\n",
        "Win rate of the column player against the row player\n",
        "P(column beats row)\n",
        "loss rate",
    ],
)
def test_a_caption_that_turns_the_ranking_round_is_questioned(above):
    with pytest.raises(eq.InputError, match="costs=True if so"):
        parse(above + RATES)
    assert [eq.rank(parse(above + RATES, costs=costs)).index[0] for costs in (True, False)] == ["X", "Z"]


@pytest.mark.parametrize(
    "title",
    ["Win/loss rates", "Penalty kicks", "Duels with cost c = 4", "Win rate against the column player"],
)
def test_other_titles_are_not(title):
    assert eq.rank(parse(f"{title}\n{RATES}")).index[0] == "Z"


def test_both_players_costs_are_questioned_but_a_saved_game_is_not(tmp_path):
    with pytest.raises(eq.InputError, match="may be costs"):
        parse("Costs\n" + PAIRS)
    game = parse("Costs\n" + RATES, costs=False)
    eq.save_game(game, tmp_path / "game.csv")
    assert eq.load_game(tmp_path / "game.csv").title == "Costs"


def test_the_upper_level_of_a_frame_s_columns_may_say_that_these_are_costs():
    pivot = RUNS.pivot_table(index="agent", columns="task", values=["loss"])
    summary = RUNS.groupby(["agent", "task"]).agg({"loss": ["mean", "count", "std"]})
    for frame in pivot, summary:
        with pytest.raises(eq.InputError, match="costs="):
            eq.load_game(frame)
    assert eq.load_game(summary, costs="mean").payoffs[0].tolist() == [[-1.5, -3], [-6, -7.5]]


def test_two_statistics_are_not_two_players_payoffs():
    rewards = RUNS.groupby(["agent", "task"]).loss
    with pytest.raises(eq.InputError, match="two measures"):
        eq.load_game(rewards.agg(mean_reward="mean", max_reward="max"))
    game = eq.load_game(rewards.agg(reward_mean="mean", reward_count="count"))
    assert game.payoffs[1].tolist() == [[-1.5, -3], [-6, -7.5]]
    assert (game.counts == 2).all()


def test_two_header_rows_are_named_as_the_cause():
    columns = pd.MultiIndex.from_product([["left", "right"], ["Ann", "Bob"]])
    frame = pd.DataFrame([[3, 3, 0, 5], [5, 0, 1, 1]], ["up", "down"], columns)
    with pytest.raises(eq.InputError, match="two header rows"):
        eq.load_game(frame)
    merged = ",left,,right,\n,Ann,Bob,Ann,Bob\nup,3,3,0,5\ndown,5,0,1,1"
    pivot = RUNS.pivot_table(index="agent", columns="task", values=["loss"])
    for text in frame.to_csv(), merged, pivot.to_csv():
        with pytest.raises(eq.InputError, match="two header rows"):
            parse(text)


def test_two_levels_of_headings_in_long_form_are_joined():
    columns = pd.MultiIndex.from_product([["action", "payoff"], ["Ann", "Bob"]])
    game = eq.load_game(pd.DataFrame([["a", "x", 1, 2], ["b", "x", 3, 5]], columns=columns))
    assert game.player_labels == ("Ann", "Bob")
    assert game.payoffs.ravel().tolist() == [1, 3, 2, 5]


def test_the_margins_of_a_pivot_are_no_agent():
    log = pd.DataFrame({"a": [*"XXXXXYYY"], "b": [*"XXYYYXYY"], "won": [1, 0, 1, 1, 1, 0, 1, 0]})
    with pytest.raises(eq.InputError, match="'All' sums up"):
        eq.load_game(log.pivot_table("won", "a", "b", margins=True))
    assert parse(",Few,Half,All\nFew,0,1,-1\nHalf,-1,0,1\nAll,1,-1,0").shape == (3, 3)


def test_a_caption_beside_the_rows_is_left_out():
    decks = eq.load_game(Path(__file__).parents[1] / "fixtures/tables/axis_captions.csv")
    assert decks.payoffs[0, 0].tolist() == [50, 70, 40]
    textbook = parse(',,Bob,\n,,a,b\nAnn,a,"1, 1","3, 0"\n,b,"0, 3","2, 2"\n')
    assert np.array_equal(textbook.payoffs, parse(PAIRS).payoffs)
    assert parse(",,X,Y\nLoser,X,.5,.3\n,Y,.7,.5", costs=True).payoffs[0, 0, 1] == -0.3
    with pytest.raises(eq.InputError, match="column's results"):
        parse(",,X,Y\nLoser,X,.5,.3\n,Y,.7,.5")


@pytest.mark.parametrize("columns", ["1,2,3", "ASH,BIR,CDR", "Ash,Birch,Cedar"])
def test_a_cross_table_holds_one_game_for_each_pair(columns):
    text = f"#,Player,Elo,{columns},Pts\n1,Ash,2800,*,1,½,1½\n2,Birch,2700,0,*,1,1\n3,Cedar,2600,½,0,*,½"
    game = parse(text)
    assert game.action_labels[1] == ("Ash", "Birch", "Cedar")
    assert game.payoffs[0, 0].tolist() == [0.5, 1, 0.5]
    assert eq.rank(game).games.tolist() == [2, 2, 2]
    assert not eq.approximate_nash(game, 0.9).exact
    assert not isinstance(parse(text, counts=False), eq.EmpiricalGame)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",BIR,ASH,CDR\nAsh,*,1,0\nBirch,0,*,1\nCedar,1,0,*", "missing"),
        (",X,Y\nX,,1 ½\nY,0 ½,", "sum of their points"),
        (",X,Y\nX,,+3 =6 -1\nY,+1 =6 -3,", "if it is a record"),
        (",X,Y,Z\nX,,.9,.8\nY,.4,,.6\nZ,.2,.4,", "bounds="),
        ("match,player,score\n1,X,2\n1,Y,0\n2,X,1\n2,Z,3", "a row for each match"),
    ],
)
def test_a_refusal_says_what_to_do(text, cause):
    with pytest.raises(eq.InputError, match=cause):
        parse(text)


def test_a_series_is_refused_with_the_way_to_a_frame():
    with pytest.raises(eq.InputError, match="reset_index"):
        eq.load_game(pd.Series([0.5, 0.7]))
