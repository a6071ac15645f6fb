"""`run` as a pull request uses it: few cases, a stored baseline, JUnit and no stale pass."""

import json
import os
import sys
from collections import Counter
from functools import partial
from xml.etree import ElementTree

import pytest

from keptword.runs.reader import Run
from support.judges import judge_failing, judge_flags
from support.model_server import ModelServer
from support.sandbox import AGENT_SOURCE, save_project

AGENTS = (
    AGENT_SOURCE
    + """
    import os
    from pathlib import Path

    seen = set()

    def broken(session):
        return "No." if "bill 1" in session.message else good(session)

    def flaky(session):
        is_first = session.message not in seen
        seen.add(session.message)
        return broken(session) if is_first else good(session)

    def dying(session):
        with open("played", "a") as played:
            print(session.message, file=played)
        if Path("played").read_text().count("bill 1") == 3:
            os._exit(9)
        return broken(session)

    def prompted(session):
        Path("cache").write_text(Path("prompt.md").read_text())
        import lazy
        return good(session) if "pay" in Path("cache").read_text() else "No."
    """
)


@pytest.fixture
def run(keptword, tmp_path):
    save_project(tmp_path, AGENTS, cases=3)
    return lambda flags, *more: keptword("run", "suite.yaml", *flags.split(), *more, cwd=tmp_path)


def trials_in(folder):
    return Counter((report.case_id, report.arm) for report in Run(folder).reports())


def junit_of(path):
    cases = ElementTree.parse(path).iter("testcase")
    return Counter(case[0].tag if len(case) else "passed" for case in cases)


def test_equal_agents_ship_by_the_gate_that_the_default_one_points_to(run, keptword, tmp_path):
    done = run("--agent agents:good --candidate agents:good --out run")
    assert (done.returncode, "--small-suite" in done.stdout) == (3, True)
    done = keptword("compare", tmp_path / "run", "--small-suite")
    assert (done.returncode, "no statistical claim" in done.stdout) == (0, True)


@pytest.mark.parametrize(
    ("agent", "code", "tests"),
    [("broken", 1, {"passed": 2, "failure": 4}), ("flaky", 0, {"passed": 5, "skipped": 1})],
)
def test_only_a_case_that_flips_is_repeated(run, keptword, tmp_path, agent, code, tests):
    flags = f"--agent agents:good --candidate agents:{agent} --small-suite --out run --junit j.xml"
    done = run(flags, "--json")
    standings = [result["standing"] for result in json.loads(done.stdout)["case_results"]]
    assert (done.returncode, standings) == (code, ["passes", agent, "passes"])
    assert list(trials_in(tmp_path / "run").values()) == [1, 1, 3, 3, 1, 1]
    assert junit_of(tmp_path / "j.xml") == tests
    assert keptword("audit", tmp_path / "run").returncode == 0


def test_a_run_that_dies_among_its_repeats_is_resumed(run, tmp_path):
    flags = "--agent agents:good --candidate agents:dying --small-suite --concurrency 1 --out run"
    assert run(flags).returncode == 9
    done = run(flags)
    assert (done.returncode, "resuming" in done.stderr) == (1, True)
    assert len((tmp_path / "played").read_text().splitlines()) == 6


def test_a_stored_baseline_is_neither_played_nor_judged_again(run, keptword, tmp_path):
    with ModelServer(judge_failing()) as server:
        run("--agent agents:good --out base", *judge_flags(server))
        flags = "--agent agents:broken --baseline base --small-suite --out run --json"
        done = run(flags, *judge_flags(server))
    assert (done.returncode, json.loads(done.stdout)["baseline"]["unknown"]) == (1, 0)
    assert len(server.requests) == 3 + 1
    trials = trials_in(tmp_path / "run")
    assert (trials["c1", "baseline"], trials["c1", "candidate"]) == (1, 3)
    (tmp_path / "base").rename(tmp_path / "gone")
    assert keptword("audit", tmp_path / "run").returncode == 0


def test_a_stored_baseline_does_not_speak_for_a_case_that_has_changed(run, tmp_path):
    run("--agent agents:broken --out base")
    suite = tmp_path / "suite.yaml"
    suite.write_text(suite.read_text().replace("bill 1.", "bill 1 now."))
    done = run("--agent agents:broken --baseline base --small-suite --out run")
    assert (done.returncode, "new or has changed" in done.stderr) == (3, True)
    assert run("--agent agents:good --baseline base --small-suite --out mended").returncode == 0
    for flags, message in [("--trials 2", "Give --trials 1"), ("--seed 1", "Give --seed 0")]:
        assert message in run(f"--agent agents:good --baseline base --out no {flags}").stderr


@pytest.mark.parametrize("edited", ["prompt.md", "lazy.py", "notes/unread.txt"])
def test_an_edited_input_leaves_no_stale_pass(run, keptword, tmp_path, edited):
    (tmp_path / "notes").mkdir()
    for name in ("prompt.md", "lazy.py", "notes/unread.txt"):
        (tmp_path / name).write_text("'pay'")
    flags = "--agent agents:prompted --pin notes --concurrency 1 --out run --junit j.xml"
    assert "replays" not in run(flags).stderr
    (tmp_path / "cache").write_text("no input")
    again = run(flags)
    assert (again.returncode, "no agent was run" in again.stderr) == (0, True)
    assert junit_of(tmp_path / "j.xml") == {"passed": 3}

    (tmp_path / edited).write_text("'refuse'")
    stale = run(flags)
    assert (stale.returncode, edited in stale.stderr) == (2, True)
    assert junit_of(tmp_path / "j.xml") == {"error": 1}
    audit = json.loads(keptword("audit", tmp_path / "run", "--json").stdout)
    assert (audit["intact"], audit["current"]) == (True, False)
    assert edited in audit["not_current"][0]


def test_a_prompt_that_an_installed_agent_reads_on_import_is_pinned(keptword, tmp_path):
    package, project = tmp_path / "elsewhere/bot", tmp_path / "project"
    for folder in (package, project):
        folder.mkdir(parents=True)
    (package / "prompt.md").write_text("Hello.")
    (package / "__init__.py").write_text(
        "PROMPT = open(__path__[0] + '/prompt.md').read()\ndef reply(session): return PROMPT"
    )
    path = os.pathsep.join([str(package.parent), *sys.path])
    flags = "bookings --cases 1 --agent bot:reply --out run".split()
    run = partial(keptword, "run", *flags, cwd=project, env=os.environ | {"PYTHONPATH": path})
    run()
    (package / "prompt.md").write_text("Goodbye.")
    assert "prompt.md, which its trials read, has changed" in run().stderr
