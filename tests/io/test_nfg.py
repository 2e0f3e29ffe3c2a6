import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.io import nfg
from eqlearn.io.tokens import Tokens, to_number, to_numbers

HEADER = 'NFG 1 R "t" { "A" "B" } { 2 1 }\n'


def load(tmp_path, text):
    (tmp_path / "game.nfg").write_text(text, encoding="utf-8")
    return eq.load_game(tmp_path / "game.nfg")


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


def outcome_file(count, seed=0):
    """Names hold everything that could be taken for structure, and commas come and go."""
    rng = np.random.default_rng(seed)
    payoffs = rng.integers(-99, 99, (count, 2)) / 4
    names = rng.choice(["", "é}", '\\"{ 1', "a,\nb"], count)
    rows = zip(names, payoffs, rng.choice([" ", ",", " , "], count), strict=True)
    outcomes = "".join(f'{{"{name}" {a}{comma}{int(4 * b)}/4{comma}}} ' for name, (a, b), comma in rows)
    order = rng.permutation(count)
    text = f'NFG 1 R "" {{ "A" "B" }} {{ {count} 1 }} {{ {outcomes}}} {" ".join(map(str, order + 1))}'
    return text, payoffs[order].T


def test_outcomes_that_span_several_batches(tmp_path):
    text, payoffs = outcome_file(15_000)
    assert np.array_equal(load(tmp_path, text).payoffs[:, :, 0], payoffs)
    tokens = Tokens(text[text.index('{"') :])
    assert sum(map(len, nfg._outcomes_in_bulk(tokens, 2))) >= 15_000 - 2


@settings(max_examples=400)
@given(st.integers(30, 150), st.integers(0, 2), st.sampled_from([*'{}",\\ 1x', "", "nan", "\xa0", "1/0"]))
def test_reading_in_bulk_agrees_with_reading_word_by_word(place, cut, inserted):
    def attempt():
        try:
            return nfg.parse_nfg(text[:place] + inserted + text[place + cut :]).payoffs.tolist()
        except eq.InputError as error:
            return str(error)

    text, _ = outcome_file(8)
    in_bulk = attempt()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nfg, "_outcomes_in_bulk", lambda *_: [])
        assert attempt() == in_bulk


@settings(max_examples=400)
@given(st.text("019+-.e/_x, \n\r\t\u0663", max_size=6))
def test_numpy_s_parser_accepts_only_what_ours_does(text):
    assert np.array_equal(to_numbers(text), list(map(to_number, text.split())), equal_nan=True)


def test_a_fault_deep_in_a_long_file_is_located(tmp_path):
    lines = ["1 2"] * 50_000
    lines[40_000] = "1 oops"
    with pytest.raises(eq.InputError, match=r"line 40002: expected payoff 80,002 of 100,000, found 'oops'"):
        load(tmp_path, 'NFG 1 R "" { "A" "B" } { 500 100 }\n' + "\n".join(lines))


def test_what_we_write_keeps_to_what_gambit_accepts():
    text = nfg.format_nfg(eq.FiniteGame([[1e30, 2, -1.5e-9]], ["é"], [[" a", "b\\", "5%"]]))
    assert text.isascii()
    assert '{ "%20a" "b%5C" "5%25" }' in text
    assert text.endswith("1e30\n2\n-1.5e-09\n")
