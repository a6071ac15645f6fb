import sys

import pytest

from keptword.views.output.lines import line, print_lines

SAMPLE = [line(("12", "fail"), "  one two three four\x1b", indent=4)]


@pytest.fixture
def printed(capsys, monkeypatch):
    for name in ("NO_COLOR", "FORCE_COLOR", "TERM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COLUMNS", "14")

    def show(terminal, **environment):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        print_lines(SAMPLE)
        return capsys.readouterr().out

    return show


def test_a_pipe_gets_whole_plain_lines(printed):
    assert printed(terminal=False) == "12  one two three four\\x1b\n"


def test_a_terminal_gets_colour_and_hanging_indents(printed):
    assert printed(terminal=True) == "\x1b[1;31m12\x1b[0m  one two\n    three\n    four\\x1b\n"


def test_the_environment_turns_colour_off_and_on(printed):
    assert "\x1b" in printed(terminal=False, FORCE_COLOR="1")
    assert "\x1b" not in printed(terminal=True, NO_COLOR="1")
