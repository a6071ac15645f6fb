import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keptword.core.errors import InputError
from keptword.formats import streams
from keptword.formats.otlp_layout import decode_otlp, is_otlp
from support.log_platforms import FOLDER
from support.logs import read_one, refusal

EXPORT = (FOLDER / "otel-genai.pb").read_bytes()


def sized(number, *pieces):
    body = b"".join(pieces)
    return bytes([number << 3 | 2, len(body)]) + body


def test_exports_that_were_appended_to_one_file(tmp_path, monkeypatch):
    once = read_one(tmp_path, EXPORT)
    monkeypatch.setattr(streams, "CHUNK_BYTES", 4096)
    assert read_one(tmp_path, EXPORT * 2) == once


def test_an_export_that_is_cut_short(tmp_path):
    assert "cut short" in refusal(tmp_path, EXPORT[:-9])


def test_log_records_are_told_from_spans():
    count = sized(6, sized(1, b"n"), sized(2, b"\x18" + b"\xff" * 9 + b"\x01"))
    record = sized(2, b"\x09" + bytes(8), count, sized(9, bytes(16)), sized(12, b"gen_ai.choice"))
    (resource,) = decode_otlp(sized(1, sized(2, record)))["resourceLogs"]
    assert resource["scopeLogs"][0]["logRecords"] == [
        {
            "attributes": [{"key": "n", "value": {"intValue": -1}}],
            "traceId": "00" * 16,
            "eventName": "gen_ai.choice",
        }
    ]


@pytest.mark.parametrize("text", [b"", b"\n", b'\n\n\n{"messages": []}', b"\n \nrole,content"])
def test_text_after_blank_lines_is_no_export(text):
    assert not is_otlp(text)


@settings(max_examples=100)
@given(st.integers(0, 600), st.binary(min_size=1, max_size=4))
def test_damage_gives_an_input_error_or_an_export(position, noise):
    try:
        decoded = decode_otlp(EXPORT[:position] + noise + EXPORT[position + len(noise) :])
    except InputError as error:
        assert "damaged" in str(error)
    else:
        assert decoded.keys() <= {"resourceSpans", "resourceLogs"}
