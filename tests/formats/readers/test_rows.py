import csv
import io
import json

import pytest

from keptword.formats.reading import read_trajectories
from support.log_samples import ARGUMENTS_TEXT, RESULT_TEXT
from support.logs import ANSWER, ASK, CHAT, REFUND, lines, outline, read, read_one, refusal, save


def sheet(*rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


SHEETS = {
    "a row for the call and one for the result": sheet(
        ["conversation_id", "role", "content", "tool_name", "arguments"],
        ["k", "user", ASK],
        ["k", "assistant", "", "refund_order", ARGUMENTS_TEXT],
        ["k", "tool", RESULT_TEXT, "refund_order"],
        ["k", "assistant", ANSWER],
    ),
    "one row for both, with a title and merged cells": sheet(
        ["Support chats"],
        ["Session ID", "Speaker", "Text", "Tool", "Args", "Result"],
        ["k", "Customer", ASK],
        ["", "Tool", "", "refund_order", ARGUMENTS_TEXT, RESULT_TEXT],
        [],
        ["", "Agent", ANSWER],
        delimiter=";",
    ),
    "OpenAI's fields, sorted another way": sheet(
        ["id", "turn", "role", "content", "tool_calls", "tool_call_id"],
        ["k", 10, "assistant", ANSWER],
        ["k", 2, "assistant", "", json.dumps(CHAT[2]["tool_calls"])],
        ["k", 3, "tool", RESULT_TEXT, "", "c1"],
        ["k", 1, "user", ASK],
    ),
    "a conversation a row": sheet(["id", "messages"], ["k", json.dumps(CHAT)]),
}


@pytest.mark.parametrize("name", SHEETS)
def test_sheets(tmp_path, name):
    trajectory = read_one(tmp_path, SHEETS[name], "export")
    assert (trajectory.id, outline(trajectory)) == ("k", REFUND)


def test_rows_join_within_a_file_and_not_across_files(tmp_path):
    header = ["conversation_id", "role", "content", "case_id"]
    content = sheet(header, [1, "user", "a", "x"], [2, "user", "b"], [1, "assistant", "c"])
    paths = [save(tmp_path, content, name) for name in ("may.csv", "june.csv")]
    found = [(t.id, t.case_id, len(t.messages)) for t in read_trajectories(paths)]
    assert found == [("1", "x", 2), ("2", None, 1)] * 2


@pytest.mark.parametrize(("flag", "status"), [("TRUE", "failed"), ("FALSE", "ok"), ("", "ok")])
def test_an_error_column(tmp_path, flag, status):
    content = sheet(["role", "content", "tool", "is_error"], ["tool", "Seen", "refund", flag])
    assert read_one(tmp_path, content).tool_calls[0].status == status


def test_a_broken_row_is_named_and_the_rest_read(tmp_path):
    trajectory, error = read(tmp_path, "role,content\nuser,Hi\nuser,a,b\nassistant,Yo", "log.csv")
    assert len(trajectory.messages) == 2
    assert "log.csv, line 3: the row has 3 cells" in str(error)


def test_a_table_of_something_else_says_what_it_lacks(tmp_path):
    assert "column role" in refusal(tmp_path, "case_id,passed\na,1", "log.csv")


def timed_sheet(times):
    rows = [["user", ASK, "", ""], ["assistant", "", "refund_order", ARGUMENTS_TEXT]]
    rows += [["tool", RESULT_TEXT, "refund_order", ""], ["assistant", ANSWER, "", ""]]
    timed = [[time, *row] for time, row in zip(times, rows, strict=True)]
    return [["timestamp", "role", "content", "tool", "args"], *timed]


@pytest.mark.parametrize(
    "form",
    [
        *("3/9/2025 10:0{}", "09.03.2025 10:0{}", "2025-03-09 10:0{}:00 UTC", "2025/3/9 10:0{}"),
        *("13/3/25 1:0{} PM", "Mar 9, 2025 10:0{} a.m.", "Sun, 09 Mar 2025 10:0{}:00 +0100"),
        *("2025年3月9日 下午1:0{}", "10:0{}", "45725,4{}"),
    ],
)
@pytest.mark.parametrize("minutes", ["1234", "1112"])
def test_the_newest_may_be_first_however_times_are_written(tmp_path, form, minutes):
    header, *rows = timed_sheet(map(form.format, minutes))
    for order in (rows, rows[::-1]):
        trajectory = read_one(tmp_path, sheet(header, *order), "log.csv")
        assert (outline(trajectory), trajectory.unread) == (REFUND, [])


@pytest.mark.parametrize(
    "times",
    [
        ["23:58", "23:59", "0:00", "0:01"],
        ["12/31/24 11:59 PM", "1/1/25 12:00 AM", "1/1/25 12:59 AM", "1/1/25 1:00 AM"],
        ["1/2/2025 23:59", "1/2/2025 23:59", "2/2/2025 0:00", "2/2/2025 0:01"],
    ],
)
def test_a_conversation_may_pass_midnight(tmp_path, times):
    assert outline(read_one(tmp_path, sheet(*timed_sheet(times)), "log.csv")) == REFUND


def test_times_that_cannot_be_read_are_named_where_the_order_is_in_doubt(tmp_path):
    header, *rows = timed_sheet(["long ago", "then", "later", "now"])
    assert read_one(tmp_path, sheet(header, *rows), "log.csv").unread == []
    assert "the times of the rows" in str(read_one(tmp_path, sheet(header, *rows[::-1])).unread)


def test_rows_of_json_are_parted_by_the_same_ids_as_rows_of_csv(tmp_path):
    def log(key):
        return lines(*(message | {key: id} for id in "ab" for message in (CHAT[1], CHAT[4])))

    assert [trajectory.id for trajectory in read(tmp_path, log("ticket_id"))] == ["a", "b"]
    assert "'visit_id'" in read_one(tmp_path, log("visit_id")).unread[0]
    assert read_one(tmp_path, log("turn_id")).unread == []


def test_an_id_that_a_spreadsheet_rounded_is_refused(tmp_path):
    content = sheet(["conversation_id", "role", "content"], ["1.23457E+15", "user", ASK])
    assert "'1.23457E+15' was rounded" in refusal(tmp_path, content)


def test_a_column_is_read_or_named(tmp_path):
    results = sheet(["role", "content", "tool", "tool_response"], ["tool", "", "a", RESULT_TEXT])
    assert read_one(tmp_path, results).tool_calls[0].result == json.loads(RESULT_TEXT)
    wide = sheet(["role", "content", "response"], ["user", ASK, ANSWER])
    assert "text under 'response'" in read_one(tmp_path, wide).unread[0]


@pytest.mark.parametrize("column", ["arm", "trial"])
def test_arms_or_trials_under_one_id_are_not_taken_for_one_conversation(tmp_path, column):
    header = ["conversation_id", column, "role", "content"]
    first, second = ([["k", n, "user", ASK], ["k", "", "assistant", ANSWER]] for n in "12")
    assert read_one(tmp_path, sheet(header, *first), "log.csv").unread == []
    (note,) = read_one(tmp_path, sheet(header, *first, *second), "log.csv").unread
    assert f"differ in `{column}`" in note
