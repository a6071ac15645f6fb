import json

from keptword.cli.output import print_error, print_json, warn


def test_json_spells_out_the_controls_that_a_terminal_obeys(capsys):
    value = {"case_id": "ü\x9b2J\x1b[2J"}
    print_json(value)
    printed = capsys.readouterr().out
    assert json.loads(printed) == value
    assert "ü" in printed and "\x9b" not in printed and "\x1b" not in printed


def test_an_id_cannot_start_a_line_of_a_warning_or_an_error(capsys):
    warn("left out: a\nerror: forged")
    print_error("a\n::error::forged")
    assert len(capsys.readouterr().err.splitlines()) == 2
