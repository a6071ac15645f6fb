from xml.etree import ElementTree

import pytest

from keptword.core.errors import ConfigError, InputError
from keptword.views.run.junit import JunitWriter
from support.reports import false_claim, hostile, kept_word, open_promise


def write(path, pairs, errors=(), fail_on="reject"):
    with JunitWriter(path, fail_on) as junit:
        for conversation, report in pairs:
            junit.add(report, lambda c=conversation: c)
        for error in errors:
            junit.add_error(error)
    return ElementTree.parse(path).find("testsuite")


def outcomes(suite):
    return {case.get("name"): [child.tag for child in case] for case in suite}


def test_each_conversation_and_unreadable_line_is_a_case(tmp_path):
    pairs = [false_claim(), kept_word(trial=2), open_promise()]
    suite = write(tmp_path / "new/junit.xml", pairs, [InputError("not JSON", "log, line 3")])
    assert outcomes(suite) == {
        "lie": ["failure"],
        "good [trial 2]": [],
        "promise": ["skipped"],
        "log, line 3": ["error"],
    }
    assert [suite.get(n) for n in ("tests", "failures", "errors", "skipped")] == list("4111")
    assert ">>>has been refunded<<<" in suite.find("testcase/failure").text


def test_a_review_fails_when_the_build_fails_on_it(tmp_path):
    suite = write(tmp_path / "junit.xml", [open_promise()], fail_on="review")
    assert outcomes(suite) == {"promise": ["failure"]}


def test_hostile_text_stays_text_in_well_formed_xml(tmp_path):
    suite = write(tmp_path / "junit.xml", [hostile()])
    assert [element.tag for element in suite.iter()] == ["testsuite", "testcase", "failure"]
    assert "<script>window.hacked=1</script>" in suite.find("testcase/failure").text


def test_an_interrupted_run_does_not_look_green(tmp_path):
    with pytest.raises(KeyboardInterrupt), JunitWriter(tmp_path / "junit.xml") as junit:
        junit.add(kept_word()[1])
        raise KeyboardInterrupt
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("errors") == "1"


def test_an_unwritable_path_is_refused_before_any_work(tmp_path):
    with pytest.raises(ConfigError, match="cannot write the JUnit file"):
        JunitWriter(tmp_path)
