import csv

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.core.atomic import replacing, write_text
from eqlearn.io.safe_csv import protect, unprotect, write_csv


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def interrupted():
        with replacing(tmp_path / "a") as file:
            file.write(b"new")
            raise KeyboardInterrupt

    write_text(tmp_path / "a", "old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_a_write_keeps_links_and_permissions(tmp_path):
    (tmp_path / "a").touch(0o600)
    (tmp_path / "link").symlink_to("a")
    write_text(tmp_path / "link", "new")
    assert (tmp_path / "a").read_text() == "new"
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("name", "message"), [("no/file", "No such file"), (".", "not a regular file")])
def test_a_place_that_cannot_be_written_is_named(tmp_path, name, message):
    with pytest.raises(eq.InputError, match=f"cannot write .*{message}"):
        write_text(tmp_path / name, "text")


@settings(max_examples=300)
@given(st.text("=+-@'# \t\na", max_size=4))
@example("'92 squad")
def test_protected_text_is_no_formula_and_reads_back(text):
    assert not protect(text).startswith(tuple("=+-@ \t\n"))
    assert unprotect(protect(text).strip()) == text


def test_csv_holds_numbers_as_numbers_and_labels_as_text(tmp_path):
    write_csv(tmp_path / "a.csv", [["=1+1", "é", None], [np.float64(-0.1), np.int64(-2), 1 / 3]])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["'=1+1", "é", ""], ["-0.1", "-2", repr(1 / 3)]]
