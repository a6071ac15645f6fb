import sys
from types import SimpleNamespace

import pytest

from keptword.views.output import progress as module
from keptword.views.output.progress import progress


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_log_gets_a_plain_line_now_and_then_and_none_for_short_work(clock, capsys):
    with progress("Verifying", total=400) as advance:
        for clock.now in (1, 5, 11, 12):
            advance(100)
    assert capsys.readouterr() == ("", "Verifying: 300 conversations of 400 (75%) in 11 s\n")


def test_a_terminal_gets_one_line_that_is_erased_at_the_end(clock, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress("Running", unit="trial") as advance:
        clock.now = 2
        advance(7)
    assert capsys.readouterr().err == "\r\x1b[KRunning: 7 trials in 2 s\r\r\x1b[K"
