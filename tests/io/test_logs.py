"""Leagues and logs as people keep them."""

import ast
import contextlib
import io
import json
import re
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.io.tables import TableOptions, parse_table
from tests.support import ROOT

TABLES = ROOT / "tests" / "fixtures" / "tables"
AGENTS = ["Ash", "Birch", "Cedar"]
LEAGUE = np.array([[0.5, 0.7, 0.4], [0.3, 0.5, 0.8], [0.6, 0.2, 0.5]])
DILEMMA = [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]

pytestmark = pytest.mark.filterwarnings("error")


def by_name(game, table, names=AGENTS):
    return table[np.ix_(*([labels.index(name) for name in names] for labels in game.action_labels))]


def load(name, **options):
    return eq.load_game(TABLES / name, **options)


def parse(text, **options):
    return parse_table(text, TableOptions(**options))


@pytest.mark.parametrize(
    ("name", "options", "unit", "games"),
    [
        ("arena_log.csv", {}, 1, [10, 10, 10]),
        ("log_no_self_play.csv", {}, 1, [10, 10, 10]),
        ("each_pair_once.csv", {}, 1, None),
        ("two_rates_no_mirror.csv", {}, 100, [86, 95, 104]),
        ("wins_losses.csv", {}, 1, [100, 10, 20]),
        ("wins_games.csv", {}, 1, [100, 10, 20]),
        ("record_dash.csv", {}, 1, [10, 10, 10]),
        ("triangle.csv", {}, 1, None),
        ("out_of_ten.csv", {}, 10, None),
        ("league.xlsx", {}, 1, None),
        ("header_labels_only.csv", {}, 100, None),
        ("win_counts.csv", {"counts": True}, 1, [100, 10, 20]),
        ("record_slash.csv", {"counts": True}, 1, [10, 10, 10]),
    ],
)
def test_every_form_of_the_league_gives_its_results_and_counts(name, options, unit, games):
    game = load(name, **options)
    assert by_name(game, game.payoffs[0]) == pytest.approx(unit * LEAGUE)
    assert eq.rank(game).probability[AGENTS].tolist() == pytest.approx([1 / 2, 1 / 6, 1 / 3])
    assert game.empirical == (games is not None)
    if games:
        assert by_name(game, game.counts)[np.triu_indices(3, 1)].tolist() == games


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("bimatrix_lrs.txt", {}),
        ("bimatrix_two_blocks.txt", {}),
        ("pairs_brackets.csv", {}),
        ("symmetric_long.csv", {"symmetric": True}),
        ("pairs_semicolon.csv", {"pairs": True}),
        ("players_last_2x2.npy", {"pairs": True}),
        ("long_form_no_header.csv", {"actions": [0, 1], "payoffs": [2, 3]}),
        (
            "axelrod_interactions.csv",
            {"actions": ["Player name", "Opponent name"], "payoffs": "Score per turn", "symmetric": True},
        ),
    ],
)
def test_every_form_of_the_dilemma(name, options):
    game = load(name, **options)
    assert game.payoffs.tolist() == DILEMMA
    assert eq.solve_cce(game).payoffs == pytest.approx([1, 1])


@pytest.mark.parametrize("name", ["windows_1252.csv", "excel_unicode.txt"])
def test_excels_encodings(name):
    game = load(name)
    assert (game.action_labels, game.payoffs[0, 0].tolist()) == ((("Café", "Thé"),) * 2, [0.5, 0.7])


@pytest.mark.parametrize("name", ["row_labels_only.csv", "header_labels_only.csv", "false_label_warning.csv"])
def test_one_set_of_labels_names_both_players_of_a_league(name):
    assert load(name).action_labels == (tuple(AGENTS),) * 2


def test_a_commented_header_names_the_columns():
    assert load("comment_header.txt").action_labels == (("maze", "race"), ("ash", "birch", "cedar"))


def strong_wins(game):
    return by_name(game, game.payoffs[0], ["Strong", "Medium", "Weak"])[0].tolist() == [0.5, 1, 1]


@pytest.mark.parametrize(
    ("name", "is_meant"),
    [
        ("winner_1_2.csv", strong_wins),
        ("winner_0_1.csv", strong_wins),
        ("symmetric_matrix.csv", lambda game: eq.solve_cce(game).welfare == pytest.approx(6)),
        ("symmetric_long.csv", lambda game: game.payoffs.tolist() == DILEMMA),
        ("win_counts.csv", lambda game: np.allclose(game.payoffs[0], LEAGUE)),
        ("record_slash.csv", lambda game: np.allclose(game.payoffs[0], LEAGUE)),
        ("pairs_semicolon.csv", lambda game: game.payoffs.tolist() == DILEMMA),
        ("players_last_2x2.npy", lambda game: game.payoffs.tolist() == DILEMMA),
        ("initials.csv", lambda game: game.payoffs[:, 0, 0].tolist() == [2, 1]),
        ("latency.csv", lambda game: game.payoffs[0].tolist() == [[-1, -3], [0, -2]]),
        ("sweep.csv", lambda game: game.payoffs[0].tolist() == [[1, 0], [0, 1]]),
        ("long_form_no_header.csv", lambda game: game.payoffs.tolist() == DILEMMA),
    ],
)
def test_the_message_offers_several_readings_and_just_one_is_meant(name, is_meant):
    with pytest.raises(eq.InputError) as raised:
        load(name)
    argument = r"\w+=(?:True|False|'[^']*'|\[.*?\]|\(.*?\)|\{.*?\})"
    offers = re.findall(rf"{argument}(?:, {argument})*", str(raised.value))
    calls = [ast.parse(f"f({offer})", mode="eval").body.keywords for offer in offers]
    games = []
    for call in calls:
        with contextlib.suppress(eq.InputError):  # One answer may raise the next question.
            games.append(load(name, **{word.arg: ast.literal_eval(word.value) for word in call}))
    assert len(calls) > 1
    assert sum(bool(is_meant(game)) for game in games) == 1


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("plus_minus.csv", "a mean and its error"),
        ("tuples.txt", "tuple"),
        ("agents_scores.csv", "tuple"),
        ("axelrod_interactions.csv", "actions= and payoffs=, and symmetric=True"),
    ],
)
def test_a_refusal_names_what_is_in_the_way(name, cause):
    with pytest.raises(eq.InputError, match=cause):
        load(name)


MATCHES = [("Ash", "Birch", 1), ("Birch", "Ash", 0), ("Birch", "Ash", 0.5), ("Cedar", "Birch", 1)]
MATCHES += [("Ash", "Birch", 0), ("Birch", "Cedar", 0.5)]


def sides(first, second, tie):
    return lambda a, b, result: [a, b, {1: first, 0: second, 0.5: tie}[result]]


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("model_a,model_b,winner", sides("model_a", "model_b", "tie (bothbad)"), {}),
        ("model_a,model_b,winner", sides("A", "B", "Draw"), {}),
        ("White,Black,Result", sides("1-0", "0-1", "1/2-1/2"), {}),
        ("home team,away team,result", sides("H", "A", "D"), {}),
        ("agent,rival,outcome", sides("win", "loss", "draw"), {}),
        ("team,opponent,result", sides("W 2-1", "L 0-3", "D 1-1"), {}),
        (
            "white,black,black_result,white_result",
            sides("checkmated,win", "win,resigned", "agreed,agreed"),
            {},
        ),
        ("left,right,winner", sides("left", "right", "tie"), {}),
        ("p1,p2,winner", sides(1, 2, 0), {"sides": (1, 2)}),
        ("Heim,Gast,Sieger", sides("H", "G", "draw"), {"winner": "Sieger"}),
        ("a,b,score", sides(1, 0, 0.5), {}),
        ("x,y,winner", lambda a, b, result: [a, b, {1: a, 0: b}.get(result, "tie")], {}),
        ("winner,b,judge,a", lambda a, b, result: [{1: "a", 0: "b"}.get(result, "tie"), b, f"j{a}", a], {}),
        ("winner,loser,draw", lambda a, b, result: [*([a, b] if result else [b, a]), result == 0.5], {}),
        (
            "model_a,model_b,winner_model_b,winner_model_a,winner_tie",
            lambda a, b, result: [a, b, int(result == 0), int(result == 1), int(result == 0.5)],
            {},
        ),
        ("h,a,hg,ag", lambda a, b, result: [a, b, int(4 * result), 2], {"winner": ["hg", "ag"]}),
        (
            "a,b,W,D,L",
            lambda a, b, result: [a, b, int(result == 1), int(result == 0.5), int(result == 0)],
            {},
        ),
    ],
)
@pytest.mark.parametrize("copies", [1, 100])
def test_any_way_to_say_who_won(header, row, options, copies):
    text = "\n".join([header, *[",".join(map(str, row(*match))) for match in MATCHES] * copies])
    for game in parse(text, **options), eq.load_game(pd.read_csv(io.StringIO(text)), **options):
        expected = [[0.5, 0.625, np.nan], [0.375, 0.5, 0.25], [np.nan, 0.75, 0.5]]
        np.testing.assert_allclose(by_name(game, game.payoffs[0]), expected)
        assert (len(game.samples), game.complete, game.roles) == (6 * copies, False, ("all", "all"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,winner\nx,y,a\ny,x,z", "line 3, column 'winner': 'z' is neither"),
        ("a,b,winner\nx,y,a\ny,x,\nx,y,b", "line 3, column 'winner': the winner is missing"),
        ("a,b,result,half time result\nx,y,W,L\ny,z,W,W", "line 3.*name no one winner"),
        ("a,b,winner\nA,B,A\nB,A,A", "the winning agent or the winning side"),
        ("a,b,winner\nx,y,0\ny,x,2\nx,y,1", "sides="),
        ("a,b,wins,games\nx,y,5,4\ny,z,1,2", "line 2, column 'wins': 5 wins cannot come from"),
        ("a,b,wins,losses\nx,y,5,-1\ny,z,1,2", "line 2, column 'losses': -1 is not a number of games"),
        ("".join(f"{game % 5},{game % 7},{game % 2}\n" for game in range(30)), r"actions=\[0, 1\]"),
        ("p1,p2,result\nx,y,1\ny,x,2\nx,z,1", "winner='result' if 1 means"),
        ("a,b,preference\nx,y,0\ny,x,1\nx,z,0", "winner='preference' if 0 means"),
        ("a,b,points,games\nx,y,7.5,10\ny,z,8,20", "winner='points' if it counts wins"),
        ("a,b,mean cost a,mean cost b\nx,p,1,2\nx,q,3,4", "costs=.* if less is better"),
        ("a,b,score\n" + "x,x,1\nx,y,0\ny,x,0\ny,y,1\n" * 3, "symmetric=True"),
        ("\tx\ty\nx\t-1,-1\t-3,0\ny\t0,-3\t-2,-2", "pairs=True"),
        ("a,b,wins\nx,y,5\ny,x,3", "counts='wins'"),
        ("a,b,score\nx,y,7\ny,z,6\nx,z,4", "bounds="),
        (",x,y,z\nx,,7,4\ny,,,8\nz,,,", "bounds="),
        (",x,y,z\nx,-,2-1,0-0\ny,3-0,-,1-1\nz,0-2,1-4,-", "scores of single matches"),
        (",x,y,z\nx,-,7-3-1,4-6-0\ny,-,-,8-2-2\nz,-,-,-", "wins-losses-ties or wins-ties-losses"),
        ("a,b,score\n" + "x,y,1\ny,x,1\n" * 50, "the seat matters, or both players can win"),
        ("a,b,score\n" + "x,x,3\nx,y,0\ny,x,5\ny,y,1\nx,x,3.1\n" * 9, "symmetric=True"),
    ],
)
def test_a_doubtful_log_is_refused_with_its_cause(text, message):
    with pytest.raises(eq.InputError, match=message):
        parse(text)


@pytest.mark.parametrize(
    "text",
    [
        "a,b,score\nx,x,1\nx,y,0\ny,x,1\ny,y,1",
        "a,b,score\nx,p,1\nx,q,0\ny,p,0\ny,q,1",
        "a,b,result\nx,y,1\ny,z,1\nz,x,1",
        "a,b,margin\nx,y,3\ny,z,-2\nz,x,5",
        "seed,a1,a2,u1,u2\n1,x,p,1,2\n1,x,q,3,4",
    ],
)
def test_single_games_are_not_known_payoffs(text):
    found = eq.approximate_cce(parse(text))
    assert (found.exact, found.certified, found.confidence) == (False, False, 0.95)
    assert eq.approximate_cce(parse(text, counts=False), rng=0).exact


def test_other_shapes_of_a_league():
    tennis = parse(
        "court,winner_name,winner_hand,loser_name,loser_hand,score\nc,x,L,y,R,6-4 6-3\nd,y,R,z,R,6-0"
    )
    numbered = parse("winner,loser\n1,2\n2,3")
    goals = parse("home,away,home_score,away_score\nx,y,2,0\ny,z,1,0", winner=["home_score", "away_score"])
    holed = parse(",x,y,z\nx,-,1,\ny,0,-,1\nz,,0,-")
    assert "each as one game" in holed.reading
    for game in tennis, numbered, goals, holed:
        np.testing.assert_equal(game.payoffs[0], [[0.5, 1, np.nan], [0, 0.5, 1], [np.nan, 0, 0.5]])
    assert parse("a,b,points,games\nx,y,7.5,10", winner="points").payoffs[0, 0, 1] == 0.75
    assert parse("a,b,won,count\nx,y,True,3\nx,y,False,1").payoffs[0, 0, 1] == 0.75
    assert parse("a,b,side,n\nx,y,1,3\nx,y,2,1", winner="side").payoffs[0, 0, 1] == 0.75
    assert parse(";x;y\nx;5,0;6,5\ny;3,5;5,0").payoffs[0, 0, 1] == 6.5


def test_cells_of_several_numbers_may_have_their_labels_last_or_notes_beside_them():
    assert parse("y,x\n7-3,-,x\n-,3-7,y").payoffs[0, 0, 1] == 0.7
    assert parse("y;x;\n(0,5);(3,3);x\n(1,1);(5,0);y").payoffs.tolist() == DILEMMA
    assert parse(",x,y,note\nx,3/3,0/5,ok\ny,5/0,1/1,ok", pairs=True).payoffs.tolist() == DILEMMA


def test_separate_games_in_both_seats_all_count():
    assert parse("a,b,wins,games\nx,y,7,10\ny,x,4,10").counts[0, 1] == 20
    assert parse("a,b,wins,games\nx,y,7,10\ny,x,3,10").counts[0, 1] == 10
    assert parse("agent,opponent,won\nx,y,1\ny,x,0\nx,y,0\ny,x,1\nx,y,1\ny,x,0").counts[0, 1] == 3


def test_a_symmetric_game_that_is_listed_from_both_sides_counts_once():
    rows = "a1,a2,u1,u2\nx,y,1,5\ny,x,5,1\nx,y,2,7\ny,x,7,2\nx,x,3,4\nx,x,4,3"
    game = parse(rows, symmetric=True)
    assert (game.counts.tolist(), game.payoffs[:, 0].tolist()) == ([[1, 2], [2, 0]], [[3.5, 1.5], [3.5, 6]])
    assert parse(rows + "\nx,y,0,0", symmetric=True).counts[0, 1] == 5


def test_symmetric_false_keeps_the_seats_apart():
    game = load("arena_log.csv", symmetric=False)
    assert (game.roles, game.counts.sum(), game.complete) == (None, 30, False)


@settings(max_examples=6)
@given(st.integers(0, 2**32), st.sampled_from([30, 450]), st.sampled_from(",;\t"))
def test_a_log_has_the_means_counts_and_spreads_that_pandas_finds(seed, rows, delimiter):
    rng = np.random.default_rng(seed)
    log = pd.DataFrame({"a1": rng.choice(["x", "NA", "z z"], rows), "a2": rng.choice(["01", "1", "2"], rows)})
    log["u1"], log["u2"] = rng.normal(size=rows), rng.integers(0, 3, rows)
    expected = log.groupby(["a1", "a2"]).agg(["count", "mean", "std"])
    text = log.to_csv(index=False, sep=delimiter, decimal="," if delimiter == ";" else ".")
    for game in eq.load_game(log), parse(text), parse(f"Title\n{text}\nNote: made up"):
        for frame in game.to_frame(), eq.load_game(game.to_frame()).to_frame():
            found = frame.set_index(list(frame.columns[:2])).sort_index().to_numpy()
            np.testing.assert_allclose(found, expected.to_numpy()[:, [0, 1, 4, 2, 5]], atol=1e-12)


def test_a_fault_deep_in_a_long_file_is_named_by_its_line():
    rows = ["a1,a2,u1,u2", *[f"x,y,{number}.5,1" for number in range(900)]]
    rows[700] = "x,y,n/a,1"
    with pytest.raises(eq.InputError, match="line 701, column 'u1': 'n/a'"):
        parse("\n".join(rows))


def test_a_label_far_down_a_column_of_numbers_leaves_the_others_as_written():
    game = parse("a1,a2,u1,u2\n" + "".join(f"x,{row}.0,1,2\n" for row in range(200)) * 1500 + "x,pass,3,4")
    assert game.action_labels[1] == (*(f"{row}.0" for row in range(200)), "pass")


def test_a_noisy_sweep_is_told_from_an_idle_column():
    rng = np.random.default_rng(0)
    log = pd.DataFrame(rng.integers(0, 2, (400, 3)), columns=["a1", "a2", "tax"])
    log["u1"], log["u2"] = rng.normal(size=(2, 400))
    assert len(eq.load_game(log).samples) == 400
    log["u2"] += log.tax
    with pytest.raises(eq.InputError, match="depend on the column 'tax'"):
        eq.load_game(log)
    assert len(eq.load_game(log, where={"tax": 1}).samples) == log.tax.sum()


def test_a_column_with_a_value_for_most_rows_takes_little_memory():
    rng = np.random.default_rng(0)
    log = pd.DataFrame(rng.integers(0, [50, 50, 9000], (9000, 3)), columns=["a", "b", "judge"])
    log = log.map("n{}".format).assign(judge=log.judge.map("j{}".format), winner=rng.choice(["a", "b"], 9000))
    eq.load_game(log[:9])  # It imports modules.
    tracemalloc.start()
    try:
        assert eq.load_game(log).observed.queries == 9000
        assert tracemalloc.get_traced_memory()[1] < 2e7
    finally:
        tracemalloc.stop()


def test_data_frames_in_and_out():
    league = pd.DataFrame(LEAGUE, AGENTS, AGENTS)
    for frame in league[AGENTS[::-1]], league.reset_index(), league.stack().rename("win rate").to_frame():
        game = eq.load_game(frame)
        assert (game.payoffs[0].tolist(), game.action_labels) == (LEAGUE.tolist(), (tuple(AGENTS),) * 2)
    assert eq.load_game(pd.DataFrame(LEAGUE)).payoffs[0].tolist() == LEAGUE.tolist()
    game = eq.FiniteGame(np.arange(24).reshape(3, 2, 2, 2), ["Ann", "Bob", "Cy"])
    assert np.array_equal(eq.load_game(game.to_frame()).payoffs, game.payoffs)


def test_a_workbook_with_several_tables_needs_a_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.read_csv(TABLES / "arena_log.csv").to_excel(book, sheet_name="log", index=False, startrow=2)
        pd.DataFrame(LEAGUE, AGENTS, AGENTS).to_excel(book, sheet_name="rates")
    with pytest.raises(eq.InputError, match="sheet='log'"):
        eq.load_game(tmp_path / "a.xlsx")
    assert len(eq.load_game(tmp_path / "a.xlsx", sheet="log").samples) == 30
    assert eq.load_game(tmp_path / "a.xlsx", sheet=1).payoffs[0].tolist() == LEAGUE.tolist()


@pytest.mark.parametrize("matrix", [[[3, 0], [5, 1]], [[0, 70], [30, 0]], [[0.5, 0.2], [0.8, 0.5]]])
def test_a_zero_sum_game_that_we_saved_is_never_questioned(tmp_path, matrix):
    for suffix in ".csv", ".tsv", ".txt":
        eq.save_game(eq.FiniteGame.zero_sum(matrix, None, [["x", "y"]] * 2, "T"), tmp_path / f"a{suffix}")
        assert "payoff" not in (tmp_path / f"a{suffix}").read_text()
        assert eq.load_game(tmp_path / f"a{suffix}").payoffs[1].tolist() == (-np.array(matrix)).tolist()


@pytest.mark.parametrize("columns", [("vs y", "vs x"), ("(1, 2)", "(2, 1)")])
def test_a_saved_matrix_keeps_its_labels_as_they_are_written(columns):
    game = parse('"" "{}" "{}"\r\n"x" 1.0 2.0\r\n"y" 3.0 4.0\r\n'.format(*columns))
    assert (game.payoffs[0].tolist(), game.action_labels[1]) == ([[1, 2], [3, 4]], columns)


def test_a_saved_matrix_with_numbered_rows_is_no_log_whatever_its_columns_are_called():
    game = parse('"","loser","winner"\r\n"0",0.0,1.0\r\n"1",1.0,0.0\r\n"2",2.0,0.0\r\n')
    assert (game.payoffs[0].tolist(), game.reading) == ([[0, 1], [1, 0], [2, 0]], "")


@pytest.mark.parametrize("suffix", [".json", ".toml"])
def test_documents_keep_a_logs_counts_and_other_formats_say_that_they_do_not(tmp_path, suffix):
    for game in load("wins_losses.csv"), parse("a1,a2,u1,u2,n\nx,p,1,2,5\ny,q,3,4,1"):
        eq.save_game(game, tmp_path / f"a{suffix}")
        found = eq.load_game(tmp_path / f"a{suffix}")
        pd.testing.assert_frame_equal(found.to_frame(), game.to_frame())
        assert (found.even, found.bounds.tolist()) == (game.even, game.bounds.tolist())
    with pytest.warns(UserWarning, match="only the means"):
        eq.save_game(load("wins_losses.csv"), tmp_path / "a.nfg")


def test_an_experiment_can_say_how_to_read_its_table(tmp_path):
    game = {"file": str(TABLES / "symmetric_long.csv"), "symmetric": True}
    (tmp_path / "a.json").write_text(json.dumps({"rounds": 1, "game": game}))
    assert eq.load_game(tmp_path / "a.json").payoffs.tolist() == DILEMMA


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("arena_log.csv", {"winner": "won"}, "no column is called 'won'"),
        ("arena_log.csv", {"pairs": True}, "pairs= does not apply"),
        ("log_no_self_play.csv", {"bounds": (0, 0.5)}, "line 3, column 'score': 1 is outside the bounds"),
        ("sweep.csv", {"where": {"tax": 3}}, "no row has '3'"),
        ("egta.json", {"symmetric": True}, "symmetric= does not apply"),
        ("triangle.csv", {"symmetric": "yes"}, "True or False"),
    ],
)
def test_a_wrong_argument_is_named(name, options, message):
    with pytest.raises(eq.InputError, match=message):
        load(name, **options)


def test_a_matrix_is_read_without_pandas():
    code = f"import sys, eqlearn; eqlearn.load_game({str(TABLES / 'record_dash.csv')!r}); print(*sys.modules)"
    assert "pandas" not in subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split()


def test_egta_payoffs_are_known_and_lists_are_observations(tmp_path):
    game = load("egta.json")
    assert (game.payoffs.tolist(), game.roles) == ([[[-1, 4], [0, 2]], [[-1, 0], [4, 2]]], ("all", "all"))
    assert not game.empirical
    groups = [{"id": 1, "role": "s", "strategy": "hi", "count": 1}]
    groups += [
        {"id": 2, "role": "b", "strategy": "y", "count": 1},
        {"id": 3, "role": "b", "strategy": "x", "count": 1},
    ]
    paid = {1: [5, 7], 2: [1, 3], 3: [0, 2]}
    roles = [
        {"name": "b", "count": 2, "strategies": ["x", "y"]},
        {"name": "s", "count": 1, "strategies": ["hi"]},
    ]
    for profile in (
        {"s": [["hi", 1, paid[1]]], "b": [["y", 1, paid[2]], ["x", 1, paid[3]]]},
        {
            "observations_count": 2,
            "symmetry_groups": [g | {"payoff": sum(paid[g["id"]]) / 2, "payoff_sd": 2**0.5} for g in groups],
        },
        {
            "symmetry_groups": groups,
            "observations": [
                {"symmetry_groups": [{"id": k, "payoff": paid[k][n]} for k in paid]} for n in (0, 1)
            ],
        },
        {
            "symmetry_groups": groups,
            "observations": [{"players": [{"sid": k, "p": paid[k][n]} for k in paid]} for n in (0, 1)],
        },
    ):
        (tmp_path / "a.json").write_text(json.dumps({"roles": roles, "profiles": [profile]}))
        game = eq.load_game(tmp_path / "a.json")
        assert (game.roles, game.coverage, game.counts[1, 0, 0]) == (("b", "b", "s"), "1 of 3 profiles", 2)
        assert game.payoffs[:, 1, 0, 0].tolist() == [2, 1, 6]
        assert game.observed.scatter == pytest.approx(2)
