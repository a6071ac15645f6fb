import json
import os
import stat
import sys

import pytest

from keptword.core.errors import RunError
from keptword.runs.reader import Run
from support.runs import append, greeting, open_writer, sealed_run

GREETINGS = [greeting(number) for number in range(4)]
JOURNAL = ["evidence/trajectories.jsonl", "reports.jsonl", "index.txt"]


@pytest.mark.parametrize("name", JOURNAL)
@pytest.mark.parametrize("kept", [0, 0.1, 0.5, 0.99])
def test_a_run_cut_anywhere_resumes_to_the_same_bytes(tmp_path, name, kept):
    whole = sealed_run(tmp_path / "whole", GREETINGS)
    cut = tmp_path / "cut"
    with open_writer(cut) as writer:
        append(writer, GREETINGS)
    data = (cut / name).read_bytes()
    (cut / name).write_bytes(data[: int(len(data) * kept)])

    with open_writer(cut) as writer:
        assert len(writer) < len(GREETINGS)
        append(writer, GREETINGS[len(writer) :])
        writer.seal()

    for file in JOURNAL:
        assert (cut / file).read_bytes() == (whole / file).read_bytes()


def test_a_second_writer_is_refused_until_the_first_is_done(tmp_path):
    with open_writer(tmp_path), pytest.raises(RunError, match="another process"):
        open_writer(tmp_path)
    with open_writer(tmp_path) as writer:
        assert len(writer) == 0


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"settings": {"seed": 2, "inputs": {"a.json": "x"}}}, "seed was 1, now 2"),
        ({"settings": {"seed": 1, "inputs": {"a.json": "y"}}}, 'inputs[a.json] was "x", now "y"'),
        ({"settings": {"seed": 1, "inputs": {"b.json": "x"}}}, "inputs[b.json] is new"),
        ({"policy": b'{"rules": []}'}, "policy.rules[0] is gone"),
        ({"kind": "experiment"}, 'it was "verify", now "experiment"'),
    ],
)
def test_a_different_run_is_refused_with_the_difference(tmp_path, change, named):
    first = {"settings": {"seed": 1, "inputs": {"a.json": "x"}}, "policy": b'{"rules": ["r"]}'}
    with open_writer(tmp_path, **first):
        pass
    with pytest.raises(RunError) as refusal:
        open_writer(tmp_path, **first | change)
    assert named in str(refusal.value)
    with open_writer(tmp_path, **first, pins={"not": "compared"}) as writer:
        assert writer.manifest.pins == {}


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "reports.jsonl").write_text("mine")
    with pytest.raises(RunError, match="is not a run"):
        open_writer(tmp_path)
    with pytest.raises(RunError, match="is a file"):
        open_writer(tmp_path / "reports.jsonl")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_finished_run_reopens_but_cannot_change(tmp_path):
    sealed_run(tmp_path, GREETINGS)
    with open_writer(tmp_path) as writer:
        assert (writer.sealed, len(writer)) == (True, 4)
        with pytest.raises(RunError, match="finished"):
            writer.write_json("summary.json", {})


def test_evidence_is_for_its_owner_alone(tmp_path):
    with open_writer(tmp_path) as writer:
        writer.store_trial(greeting(0))
        (writer.evidence_dir / "ledger").write_text("spent")
        writer.seal()
    paths = [writer.evidence_dir, *writer.evidence_dir.rglob("*")]
    assert len(paths) == 5
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths} == {0}


def test_trials_outlive_their_writer_and_are_checked(tmp_path):
    with open_writer(tmp_path) as writer:
        hashes = [writer.store_trial(item) for item in reversed(GREETINGS)]
    with open_writer(tmp_path) as writer:
        assert sorted(writer.trials(), key=lambda item: item.id) == GREETINGS
        file = tmp_path / "evidence/trials" / f"{hashes[0].removeprefix('sha256:')}.json"
        file.write_bytes(file.read_bytes().replace(b"Hello", b"Hallo"))
        with pytest.raises(RunError, match=file.name):
            list(writer.trials())


def test_a_file_whose_writing_failed_does_not_appear(tmp_path):
    with open_writer(tmp_path) as writer:
        with pytest.raises(RunError, match="No space left"), writer.create("report.html") as file:
            file.write(b"half")
            raise OSError(28, "No space left on device")
        assert not list(tmp_path.glob("*report.html*"))


def test_a_newer_format_is_refused(tmp_path):
    sealed_run(tmp_path, GREETINGS)
    (tmp_path / "manifest.json").write_text(json.dumps({"schema": "keptword.run/2"}))
    for opening in (Run, open_writer):
        with pytest.raises(RunError, match="newer keptword"):
            opening(tmp_path)


def test_the_lock_needs_nothing_of_posix_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fcntl", None)
    monkeypatch.delattr(os, "register_at_fork")
    with open_writer(tmp_path) as writer:
        with pytest.raises(RunError, match="another process"):
            open_writer(tmp_path)
        writer.seal()
    assert not list(tmp_path.glob(".*"))
