import pytest

from keptword.calibration.label_files import read_label_rows
from keptword.calibration.matching import Identity, match_labels
from keptword.core.report import DIMENSIONS

CONVERSATIONS = [Identity("7", None, None), Identity("café", None, None)]
WANTED = {0: {"task_resolution": "pass", "no-advice": "fail"}, 1: {"task_resolution": "fail"}}


def matched(tmp_path, content, conversations=CONVERSATIONS, encoding="utf-8"):
    path = tmp_path / "labels"
    path.write_bytes(content.encode(encoding))
    return match_labels(read_label_rows(path, [*DIMENSIONS, "no-advice"]), conversations)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        "trajectory_id,task_resolution,no-advice\n7,pass,fail\ncafé,fail,\n",
        "id,task_resolution,no-advice\n7,pass,\ufeffFAIL\ncafe\u0301,fail,\n",
        "My labels;;\r\n\r\nID;Task Resolution;No advice\r\n7;TRUE;no\r\n;;\r\ncafé; Fail ;\r\n",
        "id\tdimension\tlabel\n7\ttask_resolution\t1\n7\tno-advice\t0\ncafé\ttask_resolution\tfail",
        '{"id": 7, "labels": {"task_resolution": true, "no-advice": "fail"}}\n'
        '{"trajectory_id": "café", "dimension": "task_resolution", "verdict": "fail"}\n',
        '[{"id": "7", "task_resolution": "pass", "no-advice": "fail", "note": "x"},'
        ' {"id": "other", "messages": []},'
        ' {"id": "café", "messages": [], "expert_labels": {"task_resolution": "fail"}}]',
    ],
)
def test_every_layout_gives_the_same_labels(tmp_path, content, encoding):
    assert matched(tmp_path, content, encoding=encoding) == (WANTED, [], [], [])


def test_bad_and_stray_rows_are_named_and_the_rest_is_kept(tmp_path):
    rows = ["7,task_resolution,maybe", "7,tone,pass", ",task_resolution,pass"]
    rows += ["8,task_resolution,pass", "café,task_resolution,fail"]
    labels = matched(tmp_path, "\n".join(["id,dimension,label", *rows]))
    assert (labels.verdicts, labels.unmatched) == ({1: WANTED[1]}, ["8"])
    assert [error.where[-6:] for error in labels.errors] == ["line 2", "line 3", "line 4"]


def test_a_row_number_does_not_stand_in_for_a_missing_id(tmp_path):
    labels = matched(tmp_path, "id,trajectory_id,task_resolution\n7,,pass\n8,café,fail")
    assert (labels.verdicts, len(labels.errors)) == ({1: WANTED[1]}, 1)


def test_a_majority_of_reviewers_decides_and_each_has_one_vote(tmp_path):
    rows = "7,a,fail\n7,a,fail\n7,b,pass\n7,c,pass\ncafé,a,pass\ncafé,b,fail"
    labels = matched(tmp_path, f"id,reviewer,task_resolution\n{rows}")
    assert labels.verdicts == {0: {"task_resolution": "pass"}}
    assert labels.tied == ["café task_resolution"]


def test_a_shared_id_needs_an_arm_or_a_position(tmp_path):
    arms = [Identity("7", "baseline", 0), Identity("7", "candidate", 0)]
    content = "id,arm,position,task_resolution\n7,,,pass\n7,candidate,,fail\n7,,0,n/a"
    labels = matched(tmp_path, content, arms)
    assert labels.verdicts == {0: {"task_resolution": "not_applicable"}, 1: WANTED[1]}
    assert "2 conversations have the id" in str(labels.errors[0])


@pytest.mark.parametrize(
    ("id", "saved"),
    [("007", "7"), ("1.10", "1,1"), ("7e2", "700"), ("1234567890123456789", "1.23457E+18")],
)
def test_an_id_that_a_spreadsheet_may_have_rewritten_needs_its_position(tmp_path, id, saved):
    both = [Identity(saved, None, None), Identity(id, None, None)]
    labels = matched(tmp_path, f"id;position;task_resolution\n{saved};;pass\n{saved};1;fail", both)
    assert labels.verdicts == {1: WANTED[1]}
    assert "give the position: 0 or 1" in str(labels.errors[0])
    intact = matched(tmp_path, f"id;task_resolution\n{saved};fail\n{id};fail", both)
    assert intact.verdicts == {0: WANTED[1], 1: WANTED[1]}


def test_a_column_that_is_not_read_is_named_and_an_x_is_no_verdict(tmp_path, caplog):
    labels = matched(tmp_path, "id,privacy,unused,task_resolution\n7,fail,,x\ncafé,,,fail")
    assert [record.getMessage().partition(": ")[2] for record in caplog.records] == [
        "the column 'privacy' is not read"
    ]
    assert (labels.verdicts, len(labels.errors)) == ({1: WANTED[1]}, 1)
