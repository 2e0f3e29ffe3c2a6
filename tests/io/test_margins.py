"""What an even result is: margins are never taken for shares, nor the other way round."""

import pytest

import eqlearn as eq
from tests.io.test_doubts import parse
from tests.io.test_misleading_logs import result, three_pairs


def log(heading, results, pairs=("X,Y", "X,Z", "Y,Z")):
    return "\n".join([f"a,b,{heading}", *(f"{pair},{cell}" for pair in pairs for cell in results)])


@pytest.mark.parametrize(
    ("heading", "results"),
    [
        ("margin", [2, -1, 0]),
        ("score", [2, -1, 0]),
        ("score", [3, 5, -1, 2]),
        ("goal_diff", [1, 0, 0]),
        ("margin", [3, 5]),
        ("win_rate_diff", [0.2]),
    ],
)
def test_0_is_even_among_margins_wherever_their_means_fall(heading, results):
    game = parse(log(heading, results))
    assert result(game, "Y", "X") == pytest.approx(-sum(results) / len(results))
    assert eq.rank(game).index[0] == "X"
    assert "0 is even" in game.reading


def test_single_games_show_the_scale_when_both_seats_were_played():
    margins = parse(log("score", [4, -3, 1], ["X,Y"]) + "\nY,X,3\nY,X,-2.5")
    out_of_ten = parse(log("score", [10, 4, 9], ["X,Y", "Y,Z"]) + "\nY,X,0")
    assert (margins.even, out_of_ten.even) == (0, 5)


@pytest.mark.parametrize(
    "text", [log("mean_reward", [0.2]), log("score", [0.1, 0.3]), ",X,Y,Z\nX,,.2,.2\nY,,,.2\nZ,,,"]
)
def test_small_results_with_no_opposites_may_be_shares_or_margins(text):
    with pytest.raises(eq.InputError, match=r"bounds=\(0, 1\).*bounds=\(-1, 1\)"):
        parse(text)
    assert [result(parse(text, bounds=(low, 1)), "Y", "X") for low in (0, -1)] == pytest.approx([0.8, -0.2])


def test_results_above_1_are_no_shares_whatever_their_mean():
    with pytest.raises(eq.InputError, match="what an even result is"):
        parse(log("score", [3, 0, 0, 0]))


def test_words_may_say_what_is_even():
    triangle = "\n,X,Y,Z\nX,,.2,.1\nY,,,.3\nZ,,,"
    assert [result(parse(title + triangle), "Y", "X") for title in ("Win rates", "Margins")] == [0.8, -0.2]
    assert result(three_pairs("a,b,score", "20%", "10%", "30%"), "Y", "X") == 0.8
