import io

import pytest

from eqlearn.core import progress

NotebookStream = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})


@pytest.mark.parametrize(
    ("stream", "wanted", "shown"),
    [(NotebookStream, None, True), (NotebookStream, False, False), (io.StringIO, None, False)],
)
def test_a_notebook_shows_progress_by_default_and_a_log_does_not(stream, wanted, shown, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr", written := stream())
    with progress.reporting(wanted, 100, "queries", budget=True) as report:
        report(40)
    assert ("40 queries of at most 100" in written.getvalue()) == shown
