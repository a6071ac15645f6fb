"""keptword installs and works on systems that lack the wheels of CEL and RE2."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hatchling.metadata.core import ProjectMetadata
from hatchling.plugin.manager import PluginManager
from packaging.requirements import Requirement

from support.logs import write_log
from support.verifying import chat, leaking

ROOT = Path(__file__).parent.parent
CEL, RE2 = "cel-expr-python", "google-re2"
WITHOUT_BOTH = (
    "import sys; sys.modules['re2'] = sys.modules['cel_expr_python'] = None; "
    "from keptword.cli import main; main()"
)


def without_both(*arguments):
    command = [sys.executable, "-c", WITHOUT_BOTH, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(
    ("system", "machine", "python", "wanted"),
    [
        ("linux", "x86_64", "3.11", {CEL, RE2}),
        ("linux", "aarch64", "3.14", {CEL, RE2}),
        ("darwin", "arm64", "3.13", {CEL, RE2}),
        ("win32", "AMD64", "3.12", {CEL, RE2}),
        ("win32", "ARM64", "3.12", {RE2}),
        ("linux", "x86_64", "3.15", {RE2}),
        ("linux", "ppc64le", "3.12", set()),
    ],
)
def test_compiled_packages_are_asked_for_where_they_have_wheels(system, machine, python, wanted):
    lines = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    place = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    compiled = (item for item in map(Requirement, lines) if item.name in (CEL, RE2))
    assert {item.name for item in compiled if item.marker.evaluate(place)} == wanted


@pytest.mark.parametrize(
    ("tag", "wanted"), [("manylinux_2_28_x86_64", {CEL, RE2}), ("musllinux_1_2_x86_64", set())]
)
def test_a_build_on_alpine_asks_for_neither(monkeypatch, tag, wanted):
    monkeypatch.setattr("platform.system", lambda: "Linux")
    monkeypatch.setattr("packaging.tags.platform_tags", lambda: [tag])
    lines = ProjectMetadata(str(ROOT), PluginManager()).core.dependencies
    names = {Requirement(line).name for line in lines}
    assert ("msgspec" in names, names & {CEL, RE2}) == (True, wanted)


def test_the_reports_are_the_same_without_them(keptword, tmp_path):
    replies = ["It is ４１１１\u00a01111 1111 1111 12/27.", "密码是hunter22", '{"ok": true}']
    log = write_log(tmp_path / "log.jsonl", [leaking("a"), *(chat("b", text) for text in replies)])
    arguments = "verify", ROOT / "examples/logs", log, "--json"
    done = without_both(*arguments)
    assert (done.stdout, done.stderr) == (keptword(*arguments).stdout, "")
    assert "card-number" in done.stdout.splitlines()[-3]


@pytest.mark.parametrize(
    ("policy", "package"),
    [
        ({"rules": [{"id": "x", "require": "size(calls) < 9"}]}, CEL),
        ({"wording": [{"id": "x", "forbidden": ["never"]}]}, RE2),
    ],
)
def test_a_policy_that_needs_one_says_so_and_gives_no_verdict(keptword, tmp_path, policy, package):
    file, run = tmp_path / "policy.yaml", tmp_path / "run"
    file.write_text(json.dumps(policy))
    log = write_log(tmp_path / "log.jsonl", [chat("a")])
    keptword("verify", log, "--policy", file, "--out", run, check=True)
    for command in (["verify", log, "--policy", file], ["audit", run], ["compare", run, log]):
        done = without_both(*command)
        assert (done.returncode, done.stdout) == (2, "")
        assert f"pip install {package}" in done.stderr
