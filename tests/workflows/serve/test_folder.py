import pytest

from keptword.core.errors import RunError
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
