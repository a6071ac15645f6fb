import pytest

from keptword.core.errors import InputError
from keptword.formats.tables import read_table, truth_of
from support.logs import save

REQUIRED = ["case_id", ("passed", "ok")]


@pytest.mark.parametrize(
    "content",
    [
        "case_id,passed\nzoë,yes\nb,\n",
        "Case ID;Passed\r\nzoë;yes\r\n;\r\nb\r\n".encode("cp1252"),
        "caseId\tpassed\nzoë\tyes\nb\t\n".encode("utf-16"),
        'sep=;\nResults, May;;\n\n"case_id";"passed";\n zoë ; "yes";\nb;;'.encode("utf-8-sig"),
        "case_id|passed\rzoë|yes\rb|\r",
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, content):
    table = read_table(save(tmp_path, content, "t.csv"), REQUIRED)
    assert [row.cells for row in table] == [
        {"case_id": "zoë", "passed": "yes"},
        {"case_id": "b", "passed": ""},
    ]


def test_rows_know_their_lines(tmp_path):
    table = read_table(save(tmp_path, 'Title\ncase_id,ok\n"a\nb",1\n\nc,0', "t.csv"), REQUIRED)
    assert [table.where(row).rpartition("/")[2] for row in table] == [
        "t.csv, line 3",
        "t.csv, line 6",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("case_id,score\na,1", "column passed"),
        ("case_id,passed,Passed\na,1,0", "two columns are named 'passed'"),
        ("case_id,passed\na,1,5", "line 2: the row has 3 cells"),
        ('case_id,passed\n"a,1\nb,1', "line 2: the row's quoting is broken"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
    ],
)
def test_the_cause_is_named(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        list(read_table(save(tmp_path, content, "t.csv"), REQUIRED))


def test_truth():
    cells = ["TRUE", "1,0", " Yes", "WAHR", "0.0", "fail", "", "N/A"]
    assert [truth_of(cell) for cell in cells] == [True] * 4 + [False] * 2 + [None] * 2
    with pytest.raises(ValueError, match=r"0\.5"):
        truth_of("0.5")


@pytest.mark.parametrize(
    ("text", "encoding", "named"),
    [
        ("我已经为您办理了退款。", "gbk", "GBK"),
        ("返金しました。", "shift_jis", "Shift-JIS"),
        ("Возврат оформлен.", "cp1251", "Windows-1251"),
        ("I’ve cancelled it.", "mac_roman", "Mac Roman"),
        ("Es wurde für Sie geändert.", "mac_roman", "Mac Roman"),
    ],
)
def test_another_encoding_is_named_and_not_garbled(tmp_path, text, encoding, named):
    with pytest.raises(InputError, match=rf"t\.csv.*{named}.*CSV UTF-8"):
        read_table(save(tmp_path, f"case_id,ok\n{text},1".encode(encoding), "t.csv"), REQUIRED)


def test_windows_1252_may_be_pasted_into_utf_8(tmp_path):
    western = "¿Sí? «Évaluation…» Größe, ÄNDERUNG, ação, MÜLLER’s 5 €"
    content = "case_id;ok\n退款;1\n".encode() + f"{western};1".encode("cp1252")
    table = read_table(save(tmp_path, content, "t.csv"), REQUIRED)
    assert [row.cells["case_id"] for row in table] == ["退款", western]
