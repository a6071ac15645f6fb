from hypothesis import given
from hypothesis import strategies as st

from keptword.checks.prose.text import Text


def test_sentences_keep_decimals_abbreviations_and_list_numbers_whole():
    text = Text("Thanks, Dr. Ito! It costs $4.50. Options:\n1. Keep it.\n2. Return it\n\nOK?")
    assert [(text.quote(s.start, s.end), s.is_item, s.lead_in) for s in text.sentences] == [
        ("Thanks, Dr. Ito!", False, None),
        ("It costs $4.50.", False, None),
        ("Options:", False, None),
        ("1. Keep it.", True, 2),
        ("2. Return it", True, 2),
        ("OK?", False, None),
    ]


def test_printed_json_is_not_prose():
    assert Text('{\n  "note": "It has been cancelled"\n}').sentences == []


@given(st.text())
def test_offsets_hold_for_any_text(original):
    text = Text(original)
    assert len(text.plain) == len(original)
    assert all(text.plain[s.start : s.end] == s.plain for s in text.sentences)
