import json

from keptword.runs.label_sheet import label_sheet
from keptword.runs.labels import LabelStore
from keptword.runs.reader import Run
from support.conversations import agent, call, trajectory
from support.reports import false_claim, finished_run, kept_word
from support.runs import sealed_run

CLAIMS = "promise_action_consistency"


def test_the_reference_labels_agree_at_0_821_and_four_conversations_are_disputed(
    keptword, data_dir, tmp_path
):
    log = data_dir / "reference/verifier-evidence.json"
    keptword("verify", log, "--out", tmp_path / "run")
    result = keptword("calibrate", tmp_path / "run", "--labels", log, "--json")
    found = json.loads(result.stdout)
    assert (result.returncode, found["agreement"], found["labels"]) == (0, 0.821, 56)
    assert {item["position"] for item in found["disputed"]} == {2, 3, 6, 7}
    assert (len(found["disputed"]), found["other_disagreements"]) == (10, [])
    assert found["dimensions"]["rule_compliance"]["failure_precision"] is None
    assert found["dimensions"]["rule_compliance"]["failure_recall"] is None
    assert keptword("calibrate", tmp_path / "run", "--json").stdout == result.stdout


def test_labels_made_in_review_are_the_default_and_their_sheet_gives_the_same(keptword, tmp_path):
    claim = agent("Your order has been refunded.")
    logs = [trajectory(claim, id="=a"), trajectory(claim, id="b")]
    logs += [trajectory(call("refund_order"), claim, id=name) for name in ("c\x1b[2J", "d", "e")]
    run = tmp_path / "run"
    sealed_run(run, logs)
    assert "there are no labels" in keptword("calibrate", run).stderr

    store = LabelStore(run)
    for position, label in enumerate(["fail", "fail", "fail", "pass"]):
        store.add(position, logs[position].id, "reviewer", {CLAIMS: label})
    found = json.loads(keptword("calibrate", run, "--json").stdout)
    measured = found["dimensions"][CLAIMS]
    names = ("agreement", "kappa", "failure_precision", "failure_recall")
    assert [measured[name]["estimate"] for name in names] == [0.75, 0.5, 1.0, 2 / 3]
    assert measured["failure_precision"]["lower"] < 0.5
    assert (found["labelled_conversations"], list(found["dimensions"])) == (4, [CLAIMS])

    sheet = tmp_path / "labels.csv"
    sheet.write_bytes(label_sheet(Run(run), store) + b"4,e,,,,,,maybe\r\n")
    result = keptword("calibrate", run, "--labels", sheet)
    assert (result.returncode, "line 6" in result.stderr) == (2, True)
    assert "Agreement 0.750 on 4 labels" in result.stdout
    assert "c\\x1b[2J" in result.stdout


def test_recall_from_the_queue_is_warned_of_and_the_blind_sample_measured_apart(keptword, tmp_path):
    pairs = [false_claim("a"), false_claim("b"), kept_word("c"), kept_word("d")]
    run = finished_run(tmp_path / "run", pairs)
    store = LabelStore(run)
    store.add(0, "a", "ana", {CLAIMS: "fail"})
    assert (
        "1 of 1 labelled conversations are not from the blind" in keptword("calibrate", run).stderr
    )

    store.add(1, "b", "ana", {CLAIMS: "fail"})
    for position, id in ((1, "b"), (2, "c")):
        store.add(position, id, "ana", {CLAIMS: "fail"}, blind=True)
    result = keptword("calibrate", run)
    assert "On the blind sample alone" in result.stdout
    assert "leave out 1 conversation that no blind vote settles" in result.stderr

    store.add(1, "b", "ben", {CLAIMS: "fail"}, blind=True)
    found = json.loads(keptword("calibrate", run, "--json").stdout)
    recall = [found[part][CLAIMS]["failure_recall"] for part in ("dimensions", "blind_sample")]
    assert [item["estimate"] for item in recall] == [2 / 3, 1 / 2]
