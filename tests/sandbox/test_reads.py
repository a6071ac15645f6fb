import os

from keptword.core.hashing import hash_bytes
from keptword.sandbox.reads import Reads


def test_only_the_users_own_inputs_have_a_hash_and_it_is_of_what_was_read(tmp_path):
    own = tmp_path / "own"
    own.mkdir()
    for path in (own / "prompt.md", own / "cache", own / "replaced", own / "new", tmp_path / "far"):
        path.write_text("first")
    reads = Reads([own])
    with reads.watching():
        for path in (*own.iterdir(), tmp_path / "far"):
            path.read_text()
        (own / "cache").write_text("second")
        (own / "new").replace(own / "replaced")
        os.fdopen(os.open(own / "prompt.md", os.O_RDONLY)).close()
    (own / "prompt.md").write_text("edited")
    inputs = {path.name: found for path, found in reads.hashes().items() if found}
    assert inputs == {"prompt.md": hash_bytes(b"first")}
