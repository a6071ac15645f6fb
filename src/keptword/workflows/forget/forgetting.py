"""Finds all that was named, and erases the customer in an order that can be repeated."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from msgspec import Struct

from keptword.core.errors import KeptwordError, RunError
from keptword.core.text import counted
from keptword.release.rollout.record import RECORD
from keptword.runs import layout
from keptword.runs.lock import erasing
from keptword.runs.reader import Run, is_run
from keptword.runs.rewriting import finish_rewriting, is_being_rewritten
from keptword.runs.seal import read_seal
from keptword.workflows.forget.customer import Customer
from keptword.workflows.forget.runs import (
    Search,
    added_files,
    erase_from_run,
    erase_notes,
    search_run,
)
from keptword.workflows.forget.served import Served
from keptword.workflows.rollout.running import Rollout
from keptword.workflows.serve.archive import Archive, is_shelved, positions_of
from keptword.workflows.serve.database import Database
from keptword.workflows.serve.folder import ServerFolder
from keptword.workflows.serve.inbox import Inbox

FORGOTTEN_SCHEMA = "keptword.forgotten/1"


class Changed(Struct):
    run: str
    conversations: int
    earlier_digest: str
    digest: str


class Forgotten(Struct, kw_only=True):
    """`waiting` counts conversations that a server had not graded, and `outcomes` a rollout's.

    `left` says where the customer may still be found, and `errors` what could not be changed.
    """

    schema: str = FORGOTTEN_SCHEMA
    runs: list[Changed] = []
    waiting: int = 0
    outcomes: int = 0
    left: list[str] = []
    errors: list[str] = []


def forget(paths: Sequence[Path], user: str) -> Forgotten:
    """Runs go last but for the inbox, since they tell the rest which conversations to erase."""
    customer, result = Customer(user), Forgotten()
    for path in paths:
        if next(_parts_of(path), None) is None:
            problem = "holds no run or rollout" if path.exists() else "no such run"
            raise RunError(problem, str(path), "Logs are yours to change: keptword never does.")
    with ExitStack() as held:
        inboxes = {folder: held.enter_context(_paused(folder)) for folder in _servers(paths)}
        parts = {part.resolve(): part for path in paths for part in _parts_of(path)}
        searches = _search_runs([*filter(is_run, parts.values())], customer, result)
        served = {}
        for folder, inbox in inboxes.items():
            if folder in parts:
                served[folder] = _search_server(folder, inbox, searches, customer, result)
            else:
                result.left.append(f"The rest of the server's folder {folder} was not searched.")
        for path, found in searches.items():
            if found.own or found.is_in_notes:
                held.enter_context(erasing(path))
        ids = {log.id for found in searches.values() for log in found.own.values()}
        for path in parts.values():
            if (path / RECORD).exists():
                with _noting_errors(result):
                    result.outcomes += Rollout(path).forget(user, ids)
                    result.left += _files_naming(customer, [path / RECORD])
        for path, found in searches.items():
            with _noting_errors(result):
                _erase(path, found, customer, result)
        for folder, server in served.items():
            with _noting_errors(result):
                server.erase()
                result.waiting += server.waiting
                result.left += _mentioned(ServerFolder(folder).inbox, server.mentions)
    return result


def _parts_of(path: Path) -> Iterator[Path]:
    """Each run, rollout and server's folder at or under the path."""
    for name, children, _ in os.walk(path):
        folder = Path(name)
        children[:] = sorted(child for child in children if not child.startswith("."))
        if is_run(folder) or (folder / RECORD).exists():
            children.clear()
            yield folder
        elif ServerFolder(folder).exists():
            yield folder


def _servers(paths: Sequence[Path]) -> list[Path]:
    """A server must stand back even if only one of its runs is named."""
    parts = (part.resolve() for path in paths for part in _parts_of(path))
    around = {folder for part in parts for folder in (part, part.parent.parent)}
    return sorted(folder for folder in around if ServerFolder(folder).exists())


@contextmanager
def _paused(path: Path) -> Iterator[Inbox]:
    """With every run sealed, even if the server was killed."""
    folder = ServerFolder(path)
    with folder.borrowed(), closing(Database(folder.database)) as database:
        inbox, archive = Inbox(database), Archive(folder.runs)
        archive.recover(inbox.last_number())
        archive.seal()
        yield inbox


def _search_runs(paths: list[Path], customer: Customer, result: Forgotten) -> dict[Path, Search]:
    searches = {}
    for path in paths:
        with _noting_errors(result):
            if is_being_rewritten(path):
                with erasing(path):
                    finish_rewriting(path)
            # This refuses an unfinished run. A finished one is checked if it is to be changed.
            run = Run(path, as_it_stands=(path / layout.SEAL).exists())
            searches[path] = search_run(run, customer)
    return searches


def _search_server(
    folder: Path, inbox: Inbox, searches: dict[Path, Search], customer: Customer, result: Forgotten
) -> Served:
    """Adds the earlier copies to `searches`, since they may lack the customer's id."""
    runs = ServerFolder(folder).runs
    own = {path: each for path, each in searches.items() if is_shelved(path, runs)}
    server = Served(inbox, own, customer)
    for path, found in own.items():
        with _noting_errors(result):
            run = Run(path, as_it_stands=True)
            found.own.update({at: run.trajectory(at) for at in positions_of(run, server.numbers)})
        server.ids.update(log.id for log in found.own.values())
    return server


def _erase(path: Path, found: Search, customer: Customer, result: Forgotten) -> None:
    if found.own:
        before = read_seal(path).digest
        digest = erase_from_run(path, found.own, customer)
        result.runs.append(Changed(str(path), len(found.own), before, digest))
        for file in added_files(path):
            result.left.append(f"{file} is no part of the run, and may quote the customer.")
    elif found.is_in_notes:
        erase_notes(path, customer)
    result.left += _mentioned(path, len(set(found.mentions) - found.own.keys()))
    result.left += _files_naming(customer, [path / layout.MANIFEST, path / layout.NOTES])


def _mentioned(path: Path, count: int) -> Iterator[str]:
    if count:
        which = counted(count, "conversation")
        yield f"{path} has the id in the text of {which} with another user_id, or none."


def _files_naming(customer: Customer, files: list[Path]) -> list[str]:
    named = (file for file in files if file.exists() and customer.is_named_in(file.read_bytes()))
    return [f"{file} still has the id." for file in named]


@contextmanager
def _noting_errors(result: Forgotten) -> Iterator[None]:
    try:
        yield
    except (KeptwordError, OSError) as error:
        result.errors.append(str(error))
