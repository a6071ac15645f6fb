"""Runs the real command in a process of its own, without importing keptword anew each time.

Run as a script, this imports keptword once, and forks for each command that it is sent.
"""

import gc
import json
import os
import runpy
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from importlib import import_module
from itertools import cycle
from pathlib import Path

_IMPORTED_ONCE = """
    keptword.cli.app keptword.grading.traffic keptword.views.release.terminal
    keptword.policy.functions keptword.policy.loading keptword.views.run.page
    keptword.views.run.terminal keptword.workflows.audit.auditing
    keptword.workflows.experiment.running keptword.workflows.verify.stored
    ruamel.yaml scipy.optimize scipy.special
""".split()


@contextmanager
def forking(start_afresh):
    """Gives `start_afresh` the commands that need another environment or any other option."""
    environment = _environment()

    def run(*arguments, cwd=".", **options):
        if options or sys.platform != "linux" or _environment() != environment:
            return start_afresh(*arguments, cwd=cwd, **options)
        parent = next(parents)
        with tempfile.TemporaryDirectory() as folder:
            outputs = [Path(folder, name) for name in ("stdout", "stderr")]
            job = [Path(cwd).resolve(), *outputs, *arguments]
            print(json.dumps([*map(str, job)]), file=parent.stdin, flush=True)
            code = int(parent.stdout.readline())
            printed = (path.read_text("utf-8") for path in outputs)
            return subprocess.CompletedProcess(arguments, code, *printed)

    # Two take turns, so that an audit does not share its run's seed for hashing strings.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with ExitStack() as stack:
        started = (subprocess.Popen([sys.executable, "-P", __file__], **pipes) for _ in range(2))
        parents = cycle([*map(stack.enter_context, started)])
        yield run


def _environment():
    return {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}


def _warm_up():
    from keptword.views.output import pages

    for name in _IMPORTED_ONCE:
        import_module(name)
    templates = pages._environment()
    for name in templates.list_templates(extensions=["html"]):
        templates.get_template(name)
    gc.freeze()


def _serve():
    _warm_up()
    for line in sys.stdin:
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        else:
            _become_the_command(*json.loads(line))


def _become_the_command(cwd, stdout, stderr, *arguments):
    """As with the installed script, the current folder is not on the path."""
    os.chdir(cwd)
    for descriptor, path in enumerate((os.devnull, stdout, stderr)):
        opened = os.open(path, os.O_RDWR | os.O_CREAT)
        os.dup2(opened, descriptor)
        os.close(opened)
    sys.argv[1:] = arguments
    runpy.run_module("keptword", run_name="__main__", alter_sys=True)
    sys.exit()


if __name__ == "__main__":
    _serve()
