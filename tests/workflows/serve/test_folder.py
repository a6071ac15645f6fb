from contextlib import closing

import pytest

from keptword.core.errors import RunError
from keptword.workflows.serve.database import Database
from keptword.workflows.serve.folder import ServerFolder


def test_a_folder_has_one_server_and_keeps_its_token_private(tmp_path):
    folder = ServerFolder(tmp_path)
    with folder.occupy():
        with pytest.raises(RunError, match="another server"):
            ServerFolder(tmp_path).occupy()
        assert folder.token() == ServerFolder(tmp_path).token()
    assert folder.token_file.stat().st_mode & 0o077 == 0


def test_a_folder_with_other_things_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(RunError, match="not a server's folder"):
        ServerFolder(tmp_path).occupy()
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("schema", "remedy"), [("keptword.inbox/2", "Upgrade"), ("other", "does not know")]
)
def test_an_inbox_of_another_format_is_refused_and_left_as_it_was(tmp_path, schema, remedy):
    with closing(Database(tmp_path / "db")) as database:
        with database.writing() as db:
            db.execute("UPDATE inbox SET schema = ?", [schema])
            db.execute("DROP TABLE groups")
            db.execute("CREATE TABLE groups (other)")
        with pytest.raises(RunError, match=remedy):
            Database(tmp_path / "db")
