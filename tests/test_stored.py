"""What each release stored must open whole in every later one. Never regenerate `stored/`."""

import json
import shutil
from pathlib import Path

import pytest

from keptword.runs.reader import Run
from keptword.runs.seal import read_seal, write_seal
from support import serving

RELEASES = sorted(path for path in Path(__file__).with_name("stored").iterdir() if path.is_dir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


@pytest.fixture(params=RELEASES[1:], ids=lambda path: path.name)
def stored_live(request, tmp_path):
    """The first release had no guard, server, rollout or recorded suite."""
    return shutil.copytree(request.param, tmp_path / "stored")


@pytest.mark.parametrize(("name", "conversations"), [("verified", 3), ("experiment", 4)])
def test_a_run_is_intact(keptword, stored, name, conversations):
    """If this fails because a verdict changed, raise the version: the audit then lists it."""
    audit = json.loads(keptword("audit", stored / name, "--json").stdout)
    assert audit["problems"] == []
    assert audit["regrade"]["conversations"] == conversations


def test_its_evidence_can_be_graded_anew(keptword, stored):
    lines = keptword("verify", stored / "verified", "--json").stdout.splitlines()
    ids = [json.loads(line)["trajectory_id"] for line in lines]
    assert ids == ["shop-01", "shop-02", "shop-07"]


def test_its_ledger_adds_up(keptword, stored):
    costs = json.loads(keptword("audit", stored / "verified", "--json").stdout)["costs"]
    assert costs["complete_micro_usd"] == costs["known_subtotal_micro_usd"] > 0


def test_its_labels_are_read(keptword, stored):
    keptword("review", stored / "verified", "--export-labels", stored / "labels.csv", check=True)
    rows = (stored / "labels.csv").read_text("utf-8-sig").splitlines()
    assert len(rows) == 3
    assert "shop-02" in rows[2]


def test_an_experiment_is_gated_as_it_was(keptword, stored):
    decided = json.loads((stored / "experiment" / "decision.json").read_text("utf-8"))
    again = json.loads(keptword("compare", stored / "experiment", "--json").stdout)
    assert (again["verdict"], again["estimate"]) == (decided["verdict"], decided["estimate"])


def test_an_experiment_is_a_baseline_while_its_cases_are_unchanged(keptword, stored):
    def run(*flags):
        gated = ("--agent", "reference", "--baseline", "experiment", "--small-suite", "--json")
        return keptword("run", *flags, *gated, "--out", "run", cwd=stored)

    assert "Give --seed 0" in run("refunds", "--seed", 1).stderr
    assert "holds none of this suite's cases" in run("bookings").stderr
    result = json.loads(run("refunds", "--cases", 3).stdout)
    assert [item["standing"] for item in result["case_results"]] == ["mended", "mended", "passes"]
    assert keptword("audit", stored / "run").returncode == 0


def test_a_qualification_can_be_revoked(keptword, stored):
    record = stored / "qualification.json"
    keptword("revoke", record, "--reason", "Too old", check=True)
    assert json.loads(record.read_text("utf-8"))["revoked"]


def test_a_call_that_an_old_run_misread_is_read_anew(keptword, tmp_path):
    """The first release stored its guess, `ok`, for a failure that was told in plain words."""
    run = shutil.copytree(RELEASES[0] / "verified", tmp_path / "run")
    evidence = run / "evidence" / "trajectories.jsonl"
    first, *others = evidence.read_text("utf-8").splitlines()
    log = json.loads(first)
    log["tool_calls"][-1]["result"] = "Sorry, the bank turned this down and nothing was paid."
    evidence.write_text("\n".join([json.dumps(log), *others, ""]), "utf-8")
    write_seal(run, read_seal(run).conversations)

    report = json.loads(keptword("verify", run, "--json").stdout.splitlines()[0])
    assert report["release_recommendation"] == "reject"
    assert next(Run(run).trajectories()).tool_calls[-1].guessed == ("status", "effect")


def test_a_guards_record_is_read(keptword, stored_live):
    [line] = keptword("verify", stored_live / "guard.jsonl", "--json").stdout.splitlines()
    assert json.loads(line)["release_recommendation"] == "accept"
    assert "blocked-reply" in line


def test_a_recorded_suite_is_played(keptword, stored_live):
    run = stored_live / "played"
    keptword("run", stored_live / "suite.yaml", "--agent", "do-nothing", "--out", run)
    assert {each.case_id for each in Run(run).trajectories()} >= {"shop-02"}


def test_a_rollout_keeps_its_share(keptword, stored_live):
    at = ["--at", "2025-03-06T02:00Z", "--json"]
    status = json.loads(keptword("rollout", stored_live / "rollout", *at).stdout)
    assert status["share"] == 0.4


def test_a_server_goes_on_from_its_folder_and_an_erased_run_is_intact(keptword, stored_live):
    folder = stored_live / "served"
    [run] = serving.runs_in(folder)
    assert json.loads(keptword("audit", run, "--json").stdout)["problems"] == []
    with serving.command(folder, "--keep-days", 36_500) as client:
        client.wait_for(stored=3)
        assert client.ask("/v1/trend").json["conversations"] == 3
