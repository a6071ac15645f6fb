import msgspec
import pytest

from keptword.runs.layout import OtherFormatError, create_whole, decode, removed_on_failure


class Thing(msgspec.Struct):
    size: int
    added_later: str = ""


def test_an_older_schema_is_read_if_it_fits_and_is_never_called_damaged():
    assert decode(b'{"schema": "thing/1", "size": 3}', Thing, "here", "thing/2") == Thing(3)
    with pytest.raises(OtherFormatError, match=r"older keptword \(thing/1"):
        decode(b'{"schema": "thing/1", "length": 3}', Thing, "here", "thing/2")


def test_a_full_disk_names_the_file_and_leaves_none(tmp_path):
    path = tmp_path / "out"
    for writing in (create_whole, removed_on_failure):
        with pytest.raises(OSError) as failure, writing(path) as file:
            file.write(b"half") if file else path.write_bytes(b"half")
            raise OSError(28, "No space left on device")
        assert (failure.value.filename, list(tmp_path.iterdir())) == (str(path), [])
