import io
import sys

from keptword.views.output.console import plain_table, safe_console


def test_a_table_cell_cannot_hold_markup_or_an_escape(capsys, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    table = plain_table("Name")
    table.add_row("[red]x[/blue]\x1b]0;title")
    safe_console().print(table)
    assert "[red]x[/blue]\\x1b]0;title" in capsys.readouterr().out


def test_a_terminal_that_lacks_a_character_still_gets_the_line(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr(sys, "stdout", stream)
    safe_console().print("已退款 $5")
    assert stream.buffer.getvalue() == b"??? $5\n"
