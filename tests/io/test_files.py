import io
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import eqlearn as eq
from tests.support import DATA, needs_data, public_files, random_game, shapes

TABLES = [".csv", ".tsv", ".txt"]
NAMELESS = [".gam", ".game", ".npy"]
SUFFIXES = [".nfg", ".npz", ".toml", ".json", *TABLES, *NAMELESS]

pytestmark = pytest.mark.filterwarnings("ignore:.*holds only payoffs")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("games")


def assert_round_trip(game, file):
    if file.suffix in TABLES and any(len(set(own)) < len(own) for own in game.action_labels):
        with pytest.raises(eq.InputError, match="actions called"):
            eq.save_game(game, file)
        return
    eq.save_game(game, file)
    found = eq.load_game(file)
    assert np.array_equal(found.payoffs, game.payoffs)
    for name in () if file.suffix in NAMELESS else ("title", "player_labels", "action_labels"):
        assert getattr(found, name) == getattr(game, name)


@needs_data
@pytest.mark.parametrize("name", public_files())
def test_public_files_load_and_round_trip(name, folder, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    expected = public_files()[name]
    if "malformed" in expected:
        with pytest.raises(eq.InputError, match=r"line \d+"):
            eq.load_game(DATA / name)
        return
    game = eq.load_game(DATA / name)
    assert list(game.shape) == expected["shape"]
    assert [table.sum() for table in game.payoffs] == pytest.approx(expected["payoff_sums"])
    assert game.payoffs[:, *expected["probe"]["profile"]] == pytest.approx(expected["probe"]["payoffs"])
    for suffix in SUFFIXES:
        assert_round_trip(game, folder / f"game{suffix}")


names = st.text("ab1 -=+'\"\\%,;#\t\né{", max_size=4) | st.sampled_from(
    ["=1+1", "<script>", "$x_$", "[bold]", "0.5", "nan", "Total", "payoff", "action", "sep=;", "日本"]
)


@st.composite
def games(draw):
    shape = draw(shapes.map(lambda sizes: sizes[:3]))
    payoffs = draw(arrays(float, (len(shape), *shape), elements=st.floats(-1e300, 1e300) | st.integers(0, 3)))
    if len(shape) == 2 and draw(st.booleans()):
        payoffs[1] = -payoffs[0]

    def some(count):
        return st.lists(names, min_size=count, max_size=count, unique=True)

    labels = st.tuples(*map(some, shape))
    title = draw(st.just("") | names)
    return eq.FiniteGame(payoffs, draw(st.none() | some(len(shape))), draw(st.none() | labels), title)


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(game=games())
def test_any_game_round_trips(folder, suffix, game):
    assert_round_trip(game, folder / f"game{suffix}")


@pytest.mark.parametrize("suffix", NAMELESS)
def test_a_format_without_names_says_what_it_leaves_out(tmp_path, suffix):
    with pytest.warns(UserWarning, match="leaves out the game's title"):
        eq.save_game(eq.FiniteGame([[1, 2]], title="Kept elsewhere"), tmp_path / f"game{suffix}")


@pytest.mark.parametrize(
    ("game", "name", "message"),
    [
        (eq.SimulatorGame(print, [2]), "a.nfg", "not a SimulatorGame"),
        (eq.SimulatorGame(print, [2]), "a.toml", "Python module"),
        (eq.FiniteGame([[1, 2]], action_labels=[["x", "x"]]), "a.csv", "2 actions called 'x'"),
        (eq.FiniteGame([[1]], title="\ud800"), "a.toml", "surrogates"),
        (random_game((2,)), "a.xlsx", "must end in"),
        ([[1]], "a.nfg", "expected a game"),
    ],
)
def test_a_refused_write_leaves_the_old_file(tmp_path, game, name, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(eq.InputError, match=message):
        eq.save_game(game, tmp_path / name)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def npy_header(shape):
    buffer = io.BytesIO()
    np.lib.format.write_array_header_1_0(buffer, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return buffer.getvalue()


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("payoffs.npy", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.nfg", b'NFG 1 R "" {"a" "b"} {1000000000 1000000000} 1 2', "past the limit"),
        ("a.nfg", b'NFG 1 R "" {"a" "b"} {10000 10000} 1 2', "payoff 3 of 200,000,000"),
        ("a.nfg", b'NFG 1 R "" {"a"} {200000000} {} 0', "profile 2 of 200,000,000"),
        ("a.gam", b"99999999999 2 2", "limit of 63 players"),
        ("a.gam", b"3 100000 100000 100000 1", "past the limit"),
        ("a.game", b"[1 99999999999] : [1 2]", "line 1: expected actions"),
        ("a.game", b"# Actions: 200000000\n[1] : [1]", r"profile \[2\]"),
        ("a.npy", npy_header((2, 10**6, 10**6)), "past the limit"),
        ("a.npy", npy_header((2, 10**4, 10**4)), "too short"),
        ("a.npz", zipped(npy_header((2, 10**4, 10**4))), "too short"),
        ("a.csv", b"".join(b"x%d,y%d,z%d,0,0,0\n" % (i, i, i) for i in range(999)), "no payoffs"),
        ("a.toml", b'kind="saddle"\nplayers=[{set="simplex",size=20000},{set="simplex",size=2}]', "limit"),
        ("a.toml", b'kind="polymatrix"\nedges=[]\nplayers=[{name=1,actions=99999999999}]', "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_absurd_size_is_refused_before_memory_is_set_aside(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(eq.InputError, match=message):
        eq.load_game(tmp_path / name)
    tracemalloc.start()  # After the first call, which may import modules.
    try:
        with pytest.raises(eq.InputError):
            eq.load_game(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 3e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.gam", b"2\n2 1\n1 2\n3,5 4", "line 4: expected payoff 3 of 4, found '3,5'"),
        ("a.gam", b"1 2 1 2 3", "end of the file after 2 numbers"),
        ("a.game", b"[1 1] : [1 2]\n[2 2] : [1 2]", r"no payoffs for the profile \[1, 2\]"),
        ("a.game", b"[1] : [1]\n[1] : [2]", "line 2: expected each profile once"),
        ("a.game", b"[1] : [1]\n\n[2] : [1 2]", "line 3: .*1 of each"),
        ("a.game", b"[1] : [nan]", "line 1: expected finite"),
        ("a.npy", b"1 2 3", "not a valid .npy"),
        ("a.npz", b"PK", "not a valid .npz"),
        ("a.xlsx", b"PK", "not a valid .xlsx"),
        ("a.ods", b"PK", "save the sheet as .xlsx or CSV"),
        ("a.nfg", b'EFG 2 R ""', "game tree"),
        ("a.nfg", b'NFG 1 R "Caf\xe9" {"a"} {1} 0', "not UTF-8"),
        ("a.json", b'{"title": "Caf\xe9"}', "not valid JSON: 'utf-8'"),
    ],
)
def test_a_malformed_file_is_named_with_its_fault(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(eq.InputError, match=f"{name}.*{message}"):
        eq.load_game(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("a.nfg", "utf-8-sig"), ("a.toml", "utf-8-sig"), ("a.json", "utf-8-sig"), ("a.json", "utf-16")],
)
def test_a_file_saved_on_windows_opens(tmp_path, name, encoding):
    game, file = eq.FiniteGame.zero_sum([[1, 2], [3, 4]], title="Łódź"), tmp_path / name
    eq.save_game(game, file)
    file.write_text(file.read_text("utf-8"), encoding, newline="\r\n")
    loaded = eq.load_game(file)
    assert (loaded.title, loaded.payoffs.tolist()) == (game.title, game.payoffs.tolist())


def test_quantecon_and_we_read_each_other_s_gam_files(tmp_path):
    theory, game, file = (
        pytest.importorskip("quantecon").game_theory,
        random_game((2, 3, 4)),
        tmp_path / "a.gam",
    )
    eq.save_game(game, file)
    theirs = theory.from_gam(str(file))
    assert theirs[1, 2, 0].tolist() == game.payoffs[:, 1, 2, 0].tolist()
    theory.to_gam(theirs, str(file))
    assert np.allclose(eq.load_game(file).payoffs, game.payoffs, atol=1e-6)


def test_arrays_as_users_save_them(tmp_path):
    a, b = np.arange(6).reshape(2, 3), np.ones((2, 3), np.float32)
    np.save(tmp_path / "matrix.npy", np.asfortranarray(a))
    np.savez(tmp_path / "one.npz", wins=a)
    np.savez_compressed(tmp_path / "two.npz", row=a, column=b)
    for name in "matrix.npy", "one.npz":
        assert np.array_equal(eq.load_game(tmp_path / name).payoffs, [a, -a])
    both = eq.load_game(tmp_path / "two.npz")
    assert (both.payoffs.tolist(), both.player_labels) == ([a.tolist(), b.tolist()], ("row", "column"))
    np.save(tmp_path / "last.npy", np.zeros((3, 4, 2)))
    with pytest.raises(eq.InputError, match="players on its last axis"):
        eq.load_game(tmp_path / "last.npy")


@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.npz", np.savez)])
def test_pickles_are_not_loaded(tmp_path, name, save):
    save(tmp_path / name, np.array([[1, 2], [3, 4]], object))
    with pytest.raises(eq.InputError, match="pickled"):
        eq.load_game(tmp_path / name)
