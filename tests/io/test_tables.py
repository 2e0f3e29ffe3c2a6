import csv

import pytest

import eqlearn as eq
from eqlearn.io.tables import TableOptions, parse_table

MATRIX = [[0.5, 0.25, -1.5], [0.75, 0.5, 1200], [1, 0.125, 0.5]]
CLEAN = ",Zoé,Bo,Cy\nZoé,0.5,0.25,-1.5\nBo,0.75,0.5,1200\nCy,1,0.125,0.5\n"
LONG = "Al action,Bo action,Al payoff,Bo payoff\nx,p,1,2\nx,q,3,4\ny,p,5,6\ny,q,7,8\n"
ROWS = LONG.splitlines()[1:]
LEAGUE = ",A,B,C\nA,_,.6,.3\nB,.4,_,.8\nC,.7,.2,_\n"
WIN_RATES = [[0.5, 0.6, 0.3], [0.4, 0.5, 0.8], [0.7, 0.2, 0.5]]
LONG_PAYOFFS = [[[1, 3], [5, 7]], [[2, 4], [6, 8]]]

pytestmark = pytest.mark.filterwarnings("error")


def table(header, form="{row}", rows=ROWS):
    return "\n".join([header, *(form.format(row=row, index=index) for index, row in enumerate(rows))])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace(".", ",").replace("\n", "\r"),
        CLEAN.replace(",", " ").lstrip(),
        "The spring season of 2024\n" + CLEAN.replace(",", "   "),
        "sep=;\nTeam" + CLEAN.replace(",", ";"),
        "Season, so far,,\nGames,120,,\n,,,\n" + CLEAN.replace("\n", ",,\n\n"),
        "# made by a script\n" + CLEAN.replace(",", " , "),
        "Title\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
        CLEAN.replace("0.25", "25%").replace("-1.5", "\u2212150 %").replace("1200", "120000%"),
        CLEAN.replace("1200", '"$1,200.00"').replace("-1.5", "(1.5)").replace("0.125", "1/8"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("Zoé", "ZOE\u0301", 1),
        "Team,Cy,Zoé,Notes,Bo\nZoé,-1.5,0.5,new,0.25\nBo,1200,0.75,,0.5\nCy,0.5,1,ill,0.125\n",
        "Cy,Bo,Zoé,\n-1.5,0.25,0.5,Zoé\n1200,0.5,0.75,Bo\n0.5,0.125,1,Cy\n",
        CLEAN + "Source: our runs, 2024",
        CLEAN + ",,,\nGames per pair,100,,\nPlayed in spring",
        CLEAN.replace("0.5,1200", "½,1200").replace("-1.5", "-1½"),
        table(",Team,Zoé,Bo,Cy,Elo", "{index},{row},1500", CLEAN.splitlines()[1:]),
        table("Rank,Team,Zoé,Bo,Cy", "1,{row}", CLEAN.splitlines()[1:]),
        table("| |Zoé|Bo|Cy|\n|---|:---|---:|---|", "|{row}|", CLEAN.replace(",", " | ").splitlines()[1:]),
    ],
)
def test_a_matrix_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "league.CSV").write_bytes(text.encode())
    game = eq.load_game(tmp_path / "league.CSV")
    assert game.payoffs[0].tolist() == MATRIX == (-game.payoffs[1]).tolist()
    assert [[name.title() for name in own] for own in game.action_labels] == [["Zoé", "Bo", "Cy"]] * 2


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("1,2,3\n4,5,6", "01", "012"),
        ("Season 2024\n1 2 3\n4 5 6", "01", "012"),
        ("#payoffs in 2024\n1 2 3\n4 5 6", "01", "012"),
        ('"V1" "V2" "V3"\n"1" 1 2 3\n"2" 4 5 6', "12", ["V1", "V2", "V3"]),
        (" 0 1 2\n0 1 2 3\n1 4 5 6\n\nSource: us", "01", "012"),
        ("bid\\ask,a,b,c\n5,1,2,3\n6,4,5,6", "56", "abc"),
        ("Team,7,8,9\nx,1,2,3\ny,4,5,6", "xy", "789"),
        (",low score,high score,mid\nx,1,2,3\ny,4,5,6", "xy", ["low score", "high score", "mid"]),
        (",s1,s2,other\nx,1,2,3\ny,4,5,6", "xy", ["s1", "s2", "other"]),
        (",None,All,Half\nx,1,2,3\ny,4,5,6", "xy", ["None", "All", "Half"]),
        ("a,b,c\n1,2,3\n4,5,6", "01", "abc"),
        ("x,1,2,3\ny,4,5,6", "xy", "012"),
        (",7,8,9\n0,1,2,3\n1,4,5,6", "01", "789"),
        ("bid,7,8,9\n5,1,2,3\n6,4,5,6", "56", "789"),
        ("Strategy,a,b,c\nx,1,2,3\ny,4,5,6", "xy", "abc"),
        (",a,b,c\n#1,1,2,3\n'92,4,5,6", ["#1", "'92"], "abc"),
        (",Strategy 1,Strategy 2,Strategy 3\nx,1,2,3\ny,4,5,6", "xy", [f"Strategy {n}" for n in "123"]),
        (",s1,s2,s3\nx,1,2,3\ny,4,5,6", "xy", ["s1", "s2", "s3"]),
        (",r1,r2,r3\nx,1,2,3\ny,4,5,6", "xy", ["r1", "r2", "r3"]),
        (",a,None,NA\nx,1,2,3\ny,4,5,6", "xy", ["a", "None", "NA"]),
    ],
)
def test_either_set_of_labels_may_be_absent_or_numeric(text, rows, columns):
    game = parse_table(text)
    assert game.payoffs[0].tolist() == [[1, 2, 3], [4, 5, 6]]
    assert game.action_labels == (tuple(rows), tuple(columns))


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        LONG.partition("\n")[2],
        LONG.replace(",", ";").replace("x;p;1;2", "x;p;0,5;1\nx;p;1,5;3"),
        "row,col,first,second\n" + LONG.partition("\n")[2],
        "a,b,payoff_a,payoff_b\n0,0,1,2\n0,1,3,4\n1,0,5,6\n1,1,7,8",
        "u2,a2,seed,u1,a1\n8,10,1,7,2\n4,10,2,3,1\n6,9,3,5,2\n2,9,4,1,1",
        ",p1,p2,r1,r2\n0,x,p,1,2\n1,x,q,3,4\n2,y,p,5,6\n3,y,q,7,8",
        "run,action_al,action_bo,reward_bo,reward_al\nA,x,p,2,1\nB,x,q,4,3\nC,y,p,6,5\nD,y,q,8,7",
        "player1,player2,payoff1,payoff2\nx,p,1,2\nx,q,3,4\ny,p,5,6\ny,q,7,8",
        "Details,,Values,Values\n" + LONG,
        LONG + "\nMeasured in spring",
        table("seed,row,col,first,second", "{index},{row}"),
        table("Unnamed: 0,date,env,row,col,first,second", "{index},May {index},pong,{row}"),
        table("a1,a2,payoff1,payoff2,total_payoff", "{row},9"),
        table("SD,LA,payoff_SD,payoff_LA"),
        table('"a1" "a2" "u1" "u2"', '"{index}" {row}').replace(",", " "),
        table("seed,price1,price2,profit1,profit2", "7,{row}", ["0,0,1,2", "0,1,3,4", "1,0,5,6", "1,1,7,8"]),
    ],
)
def test_long_form(text):
    assert parse_table(text).payoffs.tolist() == LONG_PAYOFFS


@pytest.mark.parametrize(
    "header",
    [
        "row,col,u_col,u_row",
        "RowAction,ColAction,ColPayoff,RowPayoff",
        "row_strategy,column_strategy,col_payoff,row_payoff",
        "attacker_policy,defender_policy,def_reward,att_reward",
        "agent_a,agent_b,score_b,score_a",
        "home_team,away_team,away_goals,home_goals",
        "policy,opponent_policy,opponent_reward,reward",
    ],
)
def test_payoffs_go_to_the_player_whom_their_heading_names(header):
    assert parse_table(table(header)).payoffs.tolist() == LONG_PAYOFFS[::-1]


@pytest.mark.parametrize("last", ["result,seed", "win_rate,n_games"])
def test_seeds_and_counts_are_not_the_second_players_payoffs(last):
    game = parse_table(table(f"agent,opponent,{last}", "{row},5", [row[:-2] for row in ROWS]))
    assert game.payoffs[0].tolist() == LONG_PAYOFFS[0] == (-game.payoffs[1]).tolist()


def test_error_bars_are_no_payoffs_and_their_means_are_not_exact():
    for last in "mean,std", "reward,reward_sem":
        game = parse_table(table(f"agent,opponent,{last}", "{row},5", [row[:-2] for row in ROWS]))
        assert game.payoffs[0].tolist() == LONG_PAYOFFS[0] == (-game.payoffs[1]).tolist()
    text = table("a1,a2,payoff1,payoff2,payoff1_std,payoff2_std,total_payoff", "{row},.1,.2,9")
    game, known = parse_table(text), parse_table(text, TableOptions(counts=False))
    assert game.payoffs.tolist() == LONG_PAYOFFS == known.payoffs.tolist()
    assert (eq.approximate_cce(game).exact, eq.approximate_cce(known).exact) == (False, True)


@pytest.mark.parametrize(
    "text",
    [
        *(LEAGUE.replace("_", mark) for mark in ["", "-", "\u2014", "X", "NA"]),
        "home,away,win rate\nA,B,.6\nB,A,.4\nA,C,.3\nC,A,.7\nB,C,.8\nC,B,.2",
    ],
)
def test_a_league_without_a_diagonal_gets_even_results(text):
    game = parse_table(text)
    assert "0.5 is even" in game.reading
    assert game.payoffs[0].tolist() == WIN_RATES
    assert game.action_labels == (tuple("ABC"),) * 2


@pytest.mark.parametrize(("there", "back", "even"), [(3, -3, 0), (62, 38, 50), ("62%", "39%", 0.5)])
def test_an_even_result_is_in_the_leagues_own_units(there, back, even):
    assert parse_table(f",A,B\nA,-,{there}\nB,{back},-").payoffs[0].diagonal().tolist() == [even] * 2


def test_long_form_with_one_payoff_is_zero_sum():
    game = parse_table("home,away,win rate\nx,p,1\nx,q,3\ny,p,5\ny,q,6\ny,q,8")
    assert game.payoffs.tolist() == [[[1, 3], [5, 7]], [[-1, -3], [-5, -7]]]
    assert game.player_labels == ("home", "away")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no payoffs"),
        (',C,D\nC,"(3,3)","(0,5)"\nD,"(5,0)","(1,?)"', r"line 3.*'\(1,\?\)' is not"),
        (',C,D\nC,"(3,3)","(0,5)"\nD,"(5,0)",1', "line 3, row 'D', column 'D': '1 alone' is not"),
        (",C,D,E\nC,-,7-3,4-6\nD,3-7,-,5\nE,6-4,5,-", "line 3, row 'D', column 'E': '5 alone' is not"),
        (',C,D\nC,"3,3","0,5"\nD,"5,0","1,1"', "pairs=True"),
        (",C,D\nC,3/3,0/5\nD,5/1,1/1", "pairs=True.*counts=True.*pairs=False"),
        (table("firm1,firm2,reward1,rew2"), "'rew2'. if that holds the other player's"),
        (table("agent,opponent,result,duration"), "costs=.'result', 'duration'"),
        (table("agent,opponent,score,score per turn"), "two measures of one player"),
        (CLEAN.replace("0.75", ""), "line 3, row 'Bo', column 'Zoé': the payoff is missing"),
        (CLEAN.replace(",1200", ""), "line 3, row 'Bo', column 'Cy': the payoff is missing"),
        (CLEAN.replace("0.25", "#DIV/0!"), "line 2.*'#DIV/0!' is not a finite number"),
        (CLEAN.replace("0.25", "10³"), "'10³' is not"),
        (LEAGUE.replace("_", "").replace(".8", ".1"), "the diagonal is missing"),
        (LEAGUE.replace("_", "", 1).replace("_", ".5"), "row 'A', column 'A': the payoff is missing"),
        (CLEAN.replace("Cy,1,0.125,0.5", "\nCy"), "row 'Cy', column 'Zoé': the payoff is missing"),
        (",a,b,All\na,1,2,1.5\nb,3,4,3.5\nAll,2,3,2.5", "row 'All' sums up"),
        (",Mean win rate,a,b\nx,.55,.5,.6\ny,.45,.4,.5", "column 'Mean win rate' sums up"),
        (",a,b,Mean,SD\nx,1,2,1.5,.7\ny,3,5,4,1.4", "column 'Mean' sums up"),
        (table("agent,opponent,win_rate,reward"), "two measures of one player"),
        ("player,action,payoff\nA,x,1\nB,y,2\nA,y,3\nB,x,4", "a row for each player"),
        ("x,y,value\n0,0,1\n0,1,2\n1,0,3\n1,1,4", "the first 2 columns look like actions"),
        ("0,0,1,2\n0,1,3,4\n1,0,5,6\n1,1,7,8\n" * 2, "the first 2 columns look like actions"),
        ("m,n,u1,u2\n0,0,1,2\n0,1,3,4\n1,0,5,6\n1,1,7,8", "look like actions"),
        ("a1,a2,win rate\nx,p,50%\nx,q,55", "'55' stands among percentages"),
        (CLEAN.replace("0.25", "1_0"), "'1_0' is not"),
        (CLEAN.replace("0.25", "0,25"), "line 2 has 5 cells"),
        (",a,b\na,0,5,0,6\nb,0,4,0,5", "line 1 has 3 cells"),
        (CLEAN.replace("0.25", "25%"), "'-1.5' stands among percentages"),
        (CLEAN.replace("\nCy", "\nBo"), "2 rows are called 'Bo'"),
        (CLEAN + "Total,1,1,1", "row 'Total' sums up"),
        (",a,b,Mean\na,1,2,1.5\nb,3,4,3.5", "column 'Mean' sums up"),
        ("0,5;1.5\n1;2", "'0,5' has a decimal comma, but .*'1.5' has a point"),
        ("1.234;5\n6;7", "'1.234' could be 1.234 or 1234"),
        ("1,234\t5\n6\t7", "'1,234' could be 1234 or 1.234"),
        ("1,2\n3,4,5\n6,7,8", "line 1 has 2 cells"),
        ("1,n/a,3\n4,5,6", "line 1, column 2: 'n/a'"),
        (",0.25,3\n1,2,4\n7,1,0", "line 1, column 1: an empty cell"),
        ("about 1,2,3\n4,5,6\n7,8,9", "line 1, column 1: 'about 1'"),
        ("Move,1,2\nx,3,4\ny,5,6", "first row could be labels or payoffs"),
        ("0,1\n0.5,0.2\n0.8,0.5", "first row could be labels or payoffs"),
        (LONG.replace("y,p,5,6\n", ""), r"no payoffs for the profile \('y', 'p'\)"),
        (LONG + "z,q,7,8", "'z' first appears on line 6"),
        (LONG.replace("y,p", ",p"), "line 4, column 'Al action': the action is missing"),
        (LONG.replace("payoff", "cost"), "costs=.'Al cost', 'Bo cost'"),
        ("al,bo,x,y\n0,0,1,2\n0,1,3,4\n1,0,5,6\n1,1,7,8", "the first 2 columns look like actions"),
        ("al,bo,x,y,z\nx,p,1,2,3\nx,q,3,4,5", "ambiguous: 2 columns look like actions, and 3 like payoffs"),
    ],
)
def test_what_is_missing_or_ambiguous_is_named(text, message):
    with pytest.raises(eq.InputError, match=message):
        parse_table(text)


@pytest.mark.parametrize("players", [None, ["@me", "+you"]])
def test_labels_are_no_formulas_in_what_we_write(tmp_path, players):
    labels = (("=1+1", "-2"), ("\t=cmd", "a;=1"))
    eq.save_game(eq.FiniteGame.zero_sum([[1, -2], [3, 4]], players, labels, "=A1"), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        cells = [cell for row in csv.reader(file, quoting=csv.QUOTE_NONNUMERIC) for cell in row]
    assert -2 in cells
    assert not any(cell.startswith(tuple("=+-@\t")) for cell in cells if isinstance(cell, str))
    assert eq.load_game(tmp_path / "a.csv").action_labels == labels
