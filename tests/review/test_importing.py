import csv
import io
import subprocess

import pytest

from keptword.calibration.label_files import read_label_rows
from keptword.core.errors import InputError
from keptword.policy.model import Criterion, Policy
from keptword.review.importing import import_labels
from keptword.runs.label_sheet import label_sheet
from keptword.runs.labels import Label, LabelStore
from keptword.runs.reader import Run
from support.programs import program
from support.reports import false_claim, finished_run, kept_word

PRIVACY, RULES = "privacy_boundary", "rule_compliance"
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "'=1", "＝1"]


@pytest.fixture
def run(tmp_path):
    pairs = [false_claim("=id"), kept_word("twin", arm="old"), kept_word("twin", arm="new")]
    return Run(finished_run(tmp_path / "run", pairs))


@pytest.fixture
def take_in(run, tmp_path):
    def take(data, name="sheet.csv"):
        (tmp_path / name).write_bytes(data)
        return import_labels(run, tmp_path / name, "me")

    return take


@pytest.mark.parametrize("note", [*FORMULAS, "'plain", "a\x00\x1bb", 'two\nlines, "quoted"; 退款'])
def test_labels_go_out_inert_and_come_back_as_they_were(run, take_in, note):
    store = LabelStore(run.path)
    store.add(0, "=id", "@ana", {PRIVACY: "fail"}, note, blind=True)
    sheet = label_sheet(run, store)
    _, row = csv.reader(io.StringIO(sheet.decode("utf-8-sig")))
    assert not [cell for cell in row if cell.lstrip().startswith(tuple("=+-@＝"))]
    assert take_in(sheet).unchanged == 1
    store.path.unlink()
    assert take_in(sheet).added == 1
    [label] = LabelStore(run.path).at(0)
    assert (label.reviewer, label.note, label.blind) == ("@ana", note, True)


def test_a_spreadsheets_own_dialect_is_read_and_bad_rows_cost_no_others(run, take_in):
    rows = ["Labels", "Trajectory ID;Arm;Privacy boundary", "twin;new;FAIL", "twin;;pass"]
    rows += ["nobody;;pass", "twin;old;maybe"]
    result = take_in("\r\n".join(rows).encode("utf-16"))
    assert [error.where[-6:] for error in result.errors] == ["line 4", "line 5", "line 6"]
    [(position, labels)] = LabelStore(run.path).resolved().items()
    assert (position, labels.reviewers, labels.verdicts) == (2, ["me"], {PRIVACY: "fail"})


def rows_of(sheet):
    return list(csv.DictReader(io.StringIO(sheet.decode("utf-8-sig"))))


def edited(sheet, without=(), **cells):
    """The sheet with these cells in every row, and without some columns."""
    rows = [row | cells for row in rows_of(sheet)]
    text = io.StringIO()
    writer = csv.DictWriter(text, [c for c in rows[0] if c not in without], extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


@pytest.fixture
def store(run):
    store = LabelStore(run.path)
    fields = {"position": 0, "trajectory_id": "=id", "reviewer": "ana", "note": "first"}
    verdicts = {PRIVACY: "fail", RULES: "pass"}
    store.append([Label(**fields, time="2020-02-01T20:23:48Z", verdicts=verdicts, blind=True)])
    return store


def said(store):
    [label] = store.at(0)
    return label.verdicts.get(PRIVACY), label.verdicts.get(RULES), label.note


@pytest.fixture(params=[(), ("label_id",)], ids=["sheet", "sheet of 0.1.0"])
def sheet(request, run, store):
    return edited(label_sheet(run, store), without=request.param)


TIMES = ["2020-02-01T20:23:48Z", "2020/02/01 20:23:48", "01.02.2020 20:23", "2/1/20 8:23 PM"]


@pytest.mark.parametrize("time", [*TIMES, "2020-02-01", "43862.85", "####"])
def test_an_old_sheet_does_not_revert_a_newer_label(store, sheet, take_in, time):
    store.add(0, "=id", "ana", {PRIVACY: "pass"})
    result = take_in(edited(sheet, time=time))
    assert (result.added, result.outdated, said(store)) == (0, 1, ("pass", "pass", "first"))
    assert "line 2: ana's privacy_boundary on '=id' has since been" in result.left_out[0]
    assert take_in(edited(sheet, time="")).added == 1
    assert said(store) == ("fail", "pass", "first")


@pytest.mark.parametrize("time", TIMES)
def test_an_old_sheets_edit_of_another_cell_is_still_taken(store, sheet, take_in, time):
    store.add(0, "=id", "ana", {PRIVACY: "pass"})
    for _ in range(2):
        take_in(edited(sheet, time=time, rule_compliance="fail"))
        assert said(store) == ("pass", "fail", "first")


def test_a_sheet_can_be_edited_again_and_edited_back(store, sheet, take_in):
    for verdict, note in (("pass", "second"), ("pass", "third"), ("fail", "first")):
        result = take_in(edited(sheet, privacy_boundary=verdict, note=note))
        assert (result.added, result.left_out, said(store)) == (1, [], (verdict, "pass", note))
    assert "privacy_boundary on '=id' was 'pass', and is now 'fail'" in result.replaced[0]


def test_a_colleagues_copy_of_the_sheet_does_not_put_back_what_was_edited(store, sheet, take_in):
    take_in(edited(sheet, privacy_boundary="pass", note="second"), "anas.csv")
    result = take_in(edited(sheet, note="third"), "bens.csv")
    assert (result.outdated, said(store)) == (1, ("pass", "pass", "third"))


def test_a_sheet_does_not_bring_back_a_withdrawn_label(store, sheet, take_in):
    store.undo("ana")
    assert (take_in(sheet).outdated, store.current()) == (1, {})


def test_a_written_sheet_imported_again_does_not_revert_a_correction(store, take_in):
    written = b"trajectory_id,reviewer,rule_compliance\n=id,ANA,fail\n"
    assert take_in(written).added == 1
    store.add(0, "=id", "ana", {RULES: "pass"})
    assert (take_in(written).outdated, said(store)) == (1, ("fail", "pass", "first"))


def test_missing_columns_erase_nothing(store, sheet, take_in):
    take_in(edited(sheet, without=[PRIVACY, "note"], rule_compliance="fail"))
    assert said(store) == ("fail", "fail", "first")
    take_in(b"trajectory_id,reviewer,note,privacy_boundary\n=id,ana,only a note,\n")
    assert said(store) == ("fail", "fail", "only a note")


def test_emptying_an_exported_cell_removes_what_it_held(run, store, take_in):
    sheet = label_sheet(run, store)
    assert take_in(edited(sheet, privacy_boundary="", rule_compliance="")).added == 0
    result = take_in(edited(sheet, rule_compliance="", note=""))
    assert (len(result.replaced), said(store)) == (2, ("fail", None, ""))


def test_an_edit_in_a_sheet_is_no_blind_vote_here_or_in_another_run(run, store, sheet, take_in):
    take_in(edited(sheet, privacy_boundary="pass"))
    assert store.sample()[0].verdicts[PRIVACY] == "fail"
    moved = label_sheet(run, store)
    store.path.unlink()
    take_in(moved)
    assert LabelStore(run.path).sample()[0].verdicts == {}


def test_a_misspelt_dimension_is_an_error_and_a_misspelt_reviewer_stops_all(run, take_in):
    with pytest.raises(InputError, match="Rename it to reviewer"):
        take_in(b"trajectory_id,reviwer,rule_compliance\n=id,ana,pass\n")
    result = take_in(b"trajectory_id,privacy_boundry,rule_compliance\n=id,fail,pass\n")
    assert ([error.remedy for error in result.errors], result.added) == (
        ["Rename it to privacy_boundary, or remove it."],
        1,
    )


def test_a_criterion_is_imported_exported_and_read_by_qualify(tmp_path):
    policy = Policy(criteria=[Criterion(id=f"tone-{n}", text="Polite.") for n in (1, 2)])
    run = Run(finished_run(tmp_path / "run", [kept_word()], policy))
    (tmp_path / "in.csv").write_text("id,Tone 1,tone-2\ngood,pass,fail\n")
    assert import_labels(run, tmp_path / "in.csv", "me").added == 1
    [row] = rows_of(label_sheet(run, LabelStore(run.path)))
    [read] = read_label_rows(run.path, ["tone-1", "tone-2"])
    assert read.verdicts == {"tone-1": row["tone-1"], "tone-2": row["tone-2"]}
    assert read.verdicts == {"tone-1": "pass", "tone-2": "fail"}


def test_a_sheet_saved_in_a_narrower_encoding_keeps_names_and_notes(run, take_in):
    store = LabelStore(run.path)
    store.add(0, "=id", "Łucja", {PRIVACY: "fail"}, "退款 late")
    sheet = edited(label_sheet(run, store), rule_compliance="pass")
    take_in(sheet.decode().encode("cp1252", "replace"))
    assert said(store) == ("fail", "pass", "退款 late")


IDS = [
    "42",
    "0042",
    "1.10",
    "1.1",
    "12E3",
    "3/4",
    "TRUE",
    *(f"12345678901234567{n}1" for n in "12"),
]
SAVE_AS = {
    "comma": [],
    "as displayed": ["-O", "separator=; format=preserve"],
    "utf-16": ["-O", "separator='\t' charset=UTF-16 eol=windows quoting-mode=always"],
}


@pytest.fixture(params=SAVE_AS)
def through_gnumeric(request, tmp_path):
    """Opens a CSV file, saves it as a workbook, and saves that as text."""

    def convert(sheet):
        (tmp_path / "out.csv").write_bytes(sheet)
        steps = (["out.csv", "book.xlsx"], [*SAVE_AS[request.param], "book.xlsx", "back.txt"])
        for arguments in steps:
            command = [program("ssconvert"), *arguments]
            subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        return tmp_path / "back.txt"

    return convert


@pytest.fixture
def numbered(tmp_path):
    return Run(finished_run(tmp_path / "numbered", [kept_word(id, arm="1.20") for id in IDS]))


def test_a_real_spreadsheet_changes_no_label_and_loses_no_edit(numbered, through_gnumeric):
    store = LabelStore(numbered.path)
    for position, id in enumerate(IDS):
        store.add(position, id, "007", {PRIVACY: ["pass", "fail"][position % 2]}, id)
    sheet, before = label_sheet(numbered, store), store.resolved()
    result = import_labels(numbered, through_gnumeric(sheet), "me")
    assert (result.errors, result.unchanged) == ([], len(IDS))

    store.add(1, "0042", "007", {PRIVACY: "pass"})
    result = import_labels(numbered, through_gnumeric(edited(sheet, rule_compliance="fail")), "me")
    assert (result.errors, result.added, result.outdated) == ([], len(IDS), 1)
    for position, [label] in store.current().items():
        privacy = "pass" if position == 1 else before[position].verdicts[PRIVACY]
        assert (label.verdicts, label.note) == ({PRIVACY: privacy, RULES: "fail"}, IDS[position])


def test_a_real_spreadsheet_puts_no_written_label_on_another_conversation(
    numbered, through_gnumeric
):
    rows = "".join(f"{id},fail\n" for id in ("0042", "1.10", "12E3", IDS[-1]))
    sheet = through_gnumeric(f"trajectory_id,{PRIVACY}\n{rows}".encode())
    result = import_labels(numbered, sheet, "me")
    assert result.added + len(result.errors) == 4
    assert "'42' may be a spreadsheet's form of '0042'" in str(result.errors[0])
    labelled = {label.trajectory_id for [label] in LabelStore(numbered.path).current().values()}
    assert labelled <= {"0042", "1.10", "12E3", IDS[-1]}
