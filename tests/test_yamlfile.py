import pytest

from foldwise.errors import InputError
from foldwise.yamlfile import parse_yaml, read_yaml


def test_a_no_break_space_after_an_indented_key_is_named_as_the_cause():
    with pytest.raises(InputError, match="line 2: a no-break space"):
        parse_yaml("datasets:\n  - path:\xa0a.csv\n    target: y\n", "s.yaml")


def test_a_no_break_space_within_text_is_kept():
    assert parse_yaml("a:\n  note: 'unit:\xa0kg'", "s.yaml") == {"a": {"note": "unit:\xa0kg"}}


@pytest.mark.parametrize(("comment", "encoding"), [("síť", "cp1250"), ("実験、その一。", "shift_jis")])
def test_a_comment_may_be_in_any_encoding(tmp_path, comment, encoding):
    (tmp_path / "study.yaml").write_bytes(f"# {comment}\nseed: 1\n".encode(encoding))
    assert read_yaml(tmp_path / "study.yaml") == {"seed": 1}
