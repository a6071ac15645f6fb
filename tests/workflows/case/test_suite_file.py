from hypothesis import example, given
from hypothesis import strategies as st

from keptword.policy.yaml_file import YamlFile
from keptword.workflows.case.suite_file import yaml_text

TRICKY = ["null", "no", "010", "1e3", "<<", "a: b", "a #b", "!!python/name:os.system", "*a", "---"]
TEXT = st.text() | st.sampled_from(TRICKY) | st.text(" \n\t\x85\u2028a#-")
DATA = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


@given(DATA)
@example({text: text for text in TRICKY} | {"k" * 2000: ["a\n  b\n\nc", "a\n# b"]})
def test_whatever_a_log_holds_is_read_back_as_it_was(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "round-trip.yaml"
    path.write_text(yaml_text([{"result": data}]), "utf-8")
    assert YamlFile(path).data == [{"result": data}]
