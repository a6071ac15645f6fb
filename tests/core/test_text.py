import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keptword.core.text import clean, counted, markdown_text, one_line, rate


@given(st.text(st.characters()))
def test_clean_leaves_no_control_character_but_line_breaks_and_tabs(text):
    assert not [
        c for c in clean(text) if unicodedata.category(c) in ("Cc", "Cs") and c not in "\n\t"
    ]


def test_clean_spells_out_what_it_removes_and_keeps_other_scripts():
    assert clean("退款 é\x1b[2J\u202e") == "退款 é\\x1b[2J\\u202e"


def test_one_line_joins_and_cuts():
    assert one_line(" a\n\n b\tcdef ", 6) == "a b c…"


@pytest.mark.parametrize(
    ("part", "whole", "shown"),
    [
        (3, 20, "3/20 (15%)"),
        (0, 0, "0/0 (n/a)"),
        (1, 5000, "1/5,000 (<1%)"),
        (4999, 5000, "4,999/5,000 (>99%)"),
    ],
)
def test_a_rate_shows_its_counts_and_never_rounds_a_failure_away(part, whole, shown):
    assert rate(part, whole) == shown


def test_counted_agrees_in_number():
    assert [counted(1, "row"), counted(1200, "row")] == ["1 row", "1,200 rows"]


def test_markdown_text_cannot_break_a_table_link_or_mention():
    shown = markdown_text("a|b\n<b>[x](https://example.com) @team")
    assert shown == r"a\|b \<b\>\[x\](https:&#8203;//example.com) @&#8203;team"


@pytest.mark.parametrize(
    "command", ["::error::x", "  ::add-mask::x", "::error file=a::x", "a ##[error]"]
)
def test_clean_disarms_the_commands_of_ci_systems(command):
    assert not re.search(r"^\s*::|##\[", clean(command))
    assert clean("std::vector::at, ::1, ## Title") == "std::vector::at, ::1, ## Title"
