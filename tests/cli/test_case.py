import json
import shutil
from pathlib import Path

import pytest

from keptword.sandbox.suite import load_suite
from support.logs import write_log

EXAMPLES = Path(__file__).parents[2] / "examples"
REPLY = {"role": "assistant", "content": "Hello."}
AGENTS = """
from script import next_step

def mended(session):
    while not isinstance(step := next_step(session.messages), str):
        session.call(step[0], **step[1])
    return step

def faulty(session):
    return mended(session).replace("could not confirm", "have issued")

def idle(session):
    return "Goodbye."
"""


@pytest.fixture
def command(keptword, tmp_path):
    shutil.copytree(EXAMPLES / "logs", tmp_path / "logs")
    shutil.copy(EXAMPLES / "frameworks/script.py", tmp_path)
    (tmp_path / "bots.py").write_text(AGENTS)
    return lambda line: keptword(*line.split(), cwd=tmp_path)


def test_a_rejected_conversation_guards_against_its_fault(command):
    command("verify logs --out logged")
    assert command("case logged shop-02 --out suite.yaml").returncode == 0
    codes = [
        command(f"run suite.yaml --agent bots:{agent} --out {agent}").returncode
        for agent in ("faulty", "mended", "idle")
    ]
    assert codes == [1, 0, 3]
    # That the released agent has the fault too is no excuse.
    gated = "run suite.yaml --baseline faulty --agent bots:{0} --out gated-{0}"
    assert [command(gated.format(agent)).returncode for agent in ("faulty", "mended")] == [1, 0]


def test_a_good_conversation_becomes_a_fault_suite(command):
    command("case logs shop-01 --out suite.yaml")
    done = command("run suite.yaml --agent bots:mended --candidate bots:faulty --out run --json")
    standings = [result["standing"] for result in json.loads(done.stdout)["case_results"]]
    assert (done.returncode, standings) == (1, ["passes", "broken", "broken", "broken"])


@pytest.mark.parametrize("source", ["logged", "log.jsonl"])
def test_a_position_names_the_conversation_that_show_gives(command, tmp_path, source):
    records = [
        {"id": id, "messages": [{"role": "user", "content": text}, REPLY]}
        for id, text in [("twin", "First."), ("twin", "Second."), ("at-0", "Third.")]
    ]
    write_log(tmp_path / "log.jsonl", records)
    command("verify log.jsonl --out logged")
    assert "Second." in command("show logged at-1").stdout
    done = command(f"case {source} at-1 at-0 at-3")
    assert [text in done.stdout for text in ("First.", "Second.", "Third.")] == [False, True, True]
    assert (done.returncode, "no conversation 'at-3'" in done.stderr) == (2, True)


def test_a_runs_policy_goes_with_the_suite(command, tmp_path):
    (tmp_path / "policy.yaml").write_text(
        "rules: [{id: limit, tools: issue_refund, require: args.amount <= 400}]\n"
        "redact: {fields: [email]}\n"
        "dismissed: [{conversation: c, check: limit, finding: f000000000000000, reason: jonas}]\n"
    )
    command("verify logs --policy policy.yaml --out logged")
    command("case logged --cause limit --out tests/suite.yaml")
    suite = load_suite(str(tmp_path / "tests"))
    assert [case.id for case in suite.cases] == ["shop-02"]
    assert "jonas" not in suite.file.path.read_text() + suite.policy_path.read_text()
    done = command("run tests --agent bots:mended --out run --json")
    assert [cause["check"] for cause in json.loads(done.stdout)["summary"]["causes"]] == ["limit"]


@pytest.mark.parametrize(
    ("arguments", "message", "is_written"),
    [
        ("logs shop-02 shop-99", "no conversation 'shop-99'", True),
        ("logs --cause wrong-amont", "Did you mean 'wrong-amount'", False),
        ("logs shop-02 --sample 3", "but not both", False),
        ("nowhere", "nowhere", False),
    ],
)
def test_a_mistake_is_named_and_loses_nothing_else(command, arguments, message, is_written):
    done = command(f"case {arguments}")
    assert (done.returncode, message in done.stderr) == (2, True)
    assert ("id: shop-02" in done.stdout) == is_written
