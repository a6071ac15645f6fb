"""Runs the examples in the README and the manual, and follows their links.

The blocks of one page run in order, in a folder that holds a copy of `examples/`. A block with a
title is saved under that name; one after `<!-- not run -->` is left alone. A `text` block that
directly follows a command must be part of what that command prints.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r'^(?P<skip><!-- not run -->\n)?```(?P<kind>\w*)(?: title="(?P<title>[^"]+)")?\n'
    r"(?P<body>.*?)^```",
    re.MULTILINE | re.DOTALL,
)
SHOWN = re.compile(r"\s*```text\n(.*?)^```", re.MULTILINE | re.DOTALL)
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def blocks_to_run(page):
    blocks = BLOCK.finditer(page.read_text("utf-8"))
    return [b for b in blocks if not b["skip"] and (b["title"] or b["kind"] in RUNNERS)]


@pytest.mark.parametrize("page", [*filter(blocks_to_run, PAGES)], ids=lambda page: page.name)
def test_the_examples_run_as_written(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for block in blocks_to_run(page):
        if block["title"]:
            (tmp_path / block["title"]).write_text(block["body"], "utf-8")
            continue
        done = subprocess.run(
            [*RUNNERS[block["kind"]], block["body"]],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{block['body']}\n{done.stdout[-1500:]}\n{done.stderr}"
        if shown := SHOWN.match(block.string, block.end()):
            printed = " ".join(done.stdout.split())
            lines = [" ".join(line.split()) for line in shown[1].splitlines()]
            assert [line for line in lines if line not in printed] == [], done.stdout


def test_every_example_of_a_policy_can_be_applied(keptword, tmp_path):
    saved = [block for block in blocks_to_run(ROOT / "docs" / "policy.md") if block["title"]]
    for block in saved:
        (tmp_path / block["title"]).write_text(block["body"], "utf-8")
    policies = sorted(tmp_path.glob("*.yaml"))
    assert policies
    log = ROOT / "examples" / "logs" / "shop.jsonl"
    for policy in policies:
        done = keptword("verify", log, "--policy", policy, "--fail-on", "never")
        assert done.returncode == 0, done.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_every_page_that_the_code_names_exists():
    sources = [
        path
        for folder in ("src", "benchmarks", "examples")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in {".py", ".toml", ".yaml", ".html", ".js"}
    ]
    named = {
        name
        for path in sources
        for name in re.findall(r"\bdocs/[\w.]+\.(?:md|json)", path.read_text("utf-8"))
    }
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
