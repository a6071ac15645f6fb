import sys

import pytest

from keptword.core.errors import ConfigError
from keptword.sandbox.agents import load_function
from keptword.sandbox.suite import load_suite
from support.sandbox import save_project


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    # The OpenAI Agents SDK has this name too, and other tests import it.
    monkeypatch.delitem(sys.modules, "agents", raising=False)
    yield
    for name in ("till", "agents"):
        sys.modules.pop(name, None)


def test_a_suite_finds_the_code_beside_it(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    save_project(tmp_path / "elsewhere", suite="agents: {mine: 'agents:good'}")
    suite = load_suite("elsewhere")
    assert suite.instructions == "You take payments."
    assert [case.id for case in suite.cases] == ["c0", "c1"]
    assert load_function("mine", suite).reference == "agents:good"


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("  - {id: c0, customer: {says: a}}", "c0: the id is used twice"),
        ("  - {id: x, customer: {says: a}, state: {payd: 1}}", "does not fit Till.*payd"),
        ("  - {id: x, customer: {says: a}, expected_outcom: {}}", "expected_outcome"),
        ("  - {id: x, customer: {says: a}, faults: [{tool: send_paymen, kind: error}]}", "Did you"),
        ("  - {id: x, customer: {says: a}, faults: [{tool: a, kind: timeout}]}", "timeout"),
        (
            "  - {id: x, customer: {says: a}, "
            "faults: [{tool: '*', kind: error, arguments: {c: 1}}]}",
            "no argument c",
        ),
        ("  - {id: x, customer: {says: a}, expected_calls: [{name: pay}]}", "no tool pay"),
        ("  - {id: x, customer: {says: [a, b]}}\nlimits: {turns: 1}", "more than the turns"),
        ("schema: keptword.suite/2", "upgrade keptword"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, addition, message):
    path = save_project(tmp_path)
    path.write_text(path.read_text() + addition)
    with pytest.raises(ConfigError, match=f"line 5: .*{message}"):
        load_suite("suite.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("world: absent:Till\ncases: []", "line 1: .*No module named 'absent'"),
        ("world: agents:good\ncases: []", "is not a class"),
        ("world: till:Till\ncases: []", "no cases"),
        ("world: till:Till\ncases: agents:good", "line 2: drawing the cases failed"),
    ],
)
def test_code_that_does_not_fit_is_named(tmp_path, text, message):
    save_project(tmp_path).write_text(text)
    with pytest.raises(ConfigError, match=message):
        load_suite("suite.yaml")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("refrence", "no such agent.*do-nothing"),
        ("agents:absent", "has no absent"),
        ("my/agents.py:good", "Write module:name"),
        ("agents:__name__", "cannot be an agent"),
    ],
)
def test_a_wrong_agent_is_named(tmp_path, name, message):
    save_project(tmp_path)
    with pytest.raises(ConfigError, match=message):
        load_function(name, load_suite("suite.yaml"))


def test_an_unknown_suite_lists_the_built_in_ones():
    with pytest.raises(ConfigError, match="refunds, bookings"):
        load_suite("refund")
