import numpy as np
import pytest

import eqlearn as eq
from tests.support import DATA, needs_data, public_files

HEADER = 'NFG 1 R "t" { "A" "B" } { 2 1 }\n'


def load(tmp_path, text):
    (tmp_path / "game.nfg").write_text(text, encoding="utf-8")
    return eq.load_game(tmp_path / "game.nfg")


@needs_data
@pytest.mark.parametrize(("name", "expected"), public_files("nfg").items())
def test_public_files(name, expected):
    if "malformed" in expected:
        with pytest.raises(eq.InputError, match=r"line \d+"):
            eq.load_game(DATA / name)
        return
    game = eq.load_game(DATA / name)
    assert list(game.shape) == expected["shape"]
    assert [table.sum() for table in game.payoffs] == pytest.approx(expected["payoff_sums"])
    assert game.payoffs[:, *expected["probe"]["profile"]] == pytest.approx(expected["probe"]["payoffs"])


def test_the_first_player_s_action_changes_fastest(tmp_path):
    game = load(tmp_path, 'NFG 1 D "" {"a" "b" "c"}{2 3 2}' + " ".join(map(str, range(36))))
    assert game.payoffs[:, 1, 2, 0].tolist() == [15, 16, 17]
    assert np.array_equal(game.payoffs[0, 0, 0], [0, 18])


def test_outcomes_labels_and_number_forms(tmp_path):
    text = '\ufeffNFG 1 R "say \\"hi\\"" {"é" "{"} {{"x" "y" "z"} {""}} "c"'
    text += ' {{"" -3/4, +.5e1,} {"" 5. 1E-2}} 2 0 1'
    game = load(tmp_path, text)
    assert game.payoffs[:, :, 0].tolist() == [[5, 0, -0.75], [0.01, 0, 5]]
    assert (game.title, game.player_labels, game.action_labels[0]) == (
        'say "hi"',
        ("é", "{"),
        ("x", "y", "z"),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: expected the header"),
        (HEADER + "1 2\n3\n", "line 3: .*payoff 4 of 4.*end of the file"),
        (HEADER + "1 2 3 4\n5", "line 3: .*end of the file"),
        *(
            (f"{HEADER}1 2\n{bad} 4", "line 3")
            for bad in ["1/0", "3/-4", "1.5/2", "nan", "1e999", "-", "1_0", ","]
        ),
        (HEADER + '{ { "" 1 2 } }\n1 2', "line 3: expected an outcome from 0 to 1"),
        (HEADER + '{ { "" 1 } } 1 1', "line 2: .*player 2"),
        (HEADER + '"open\n1 2 3 4', "line 2: a string starts here and is never closed"),
        ('NFG 1 R "" { "A" "B" } { 2 } 1 2', "actions of player 2"),
        ('NFG 1 R "" { "A" "B" } { 2 0 }', "actions of player 2"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(eq.InputError, match=message):
        load(tmp_path, text)
