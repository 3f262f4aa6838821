from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.decoding import decode
from foldwise.errors import InputError
from foldwise.yamlfile import read_yaml

ROWS = "1.5,2.25,ill\n"
WESTERN = ["é", "x,y\n1,Köln\n", "€", "°C;µg;±;½", "“ÀÉÎÕÜ” ß", "# % @ ?", "# coding: cp1251\né"]
OTHERS = ["東京,大阪\n", "😀", "x,😀\n" * 2000, "Пуба", "\x01\x02\x1b[0m é", "ab\0c", "Ã©", ""]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_back_whatever_it_holds(encoding):
    for text in (*WESTERN, *OTHERS):
        for whole in (text, text + "\n", ROWS * 1000 + text, (text + "\n") * 1000):
            assert decode(whole.encode(encoding), "f")[0] == whole


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_mark_gives_the_byte_order(encoding):
    assert decode("\ufeffx,é\n".encode(encoding), "f")[0] == "x,é\n"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_text_that_starts_with_a_latin_letter_needs_no_mark(encoding):
    for text in (*WESTERN, "x,y", "東京", "😀"):
        for whole in (f"x,{text}\n{ROWS}", ROWS * 1000 + text):
            assert decode(whole.encode(encoding), "f")[0] == whole


def test_padding_with_nuls_is_not_utf16():
    text = "#a,b\0\0\0\0\0\n" * 100
    assert decode(text.encode(), "f") == (text, "utf_8")


def test_windows_1252_is_read_back_however_few_its_accents():
    for text in WESTERN:
        for whole in (text, text + "\n", ROWS * 1000 + text, (text + "\n") * 1000):
            assert decode(whole.encode("cp1252"), "f")[0] == whole


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_accent_after_ten_megabytes_is_seen(encoding):
    text = ROWS * 800_000 + "1,2,é\n"
    is_same = decode(text.encode(encoding), "f")[0] == text  # a diff of such texts would take minutes
    assert is_same


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_valid_utf8_is_never_misread(text):
    assert decode(text.encode(), "f") == (text, "utf_8")


def test_a_given_encoding_is_used_unless_there_is_a_mark():
    assert decode("Пуба".encode("cp1251"), "f", "cp1251") == ("Пуба", "cp1251")
    for saved_as in ("utf-8-sig", "utf-16", "utf-32"):
        assert {decode("é".encode(saved_as), "f", named)[0] for named in ("utf-8", "cp1252")} == {"é"}


def test_bytes_that_do_not_fit_are_refused():
    with pytest.raises(InputError, match="f, line 2: this is not utf-8 text"):
        decode("a\né".encode("cp1252"), "f", "utf-8")
    with pytest.raises(InputError, match=r"f: this is not text in UTF-8.*set encoding"):
        decode("東京、大阪".encode("shift_jis"), "f")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_yaml_files_are_decoded_in_the_same_way(encoding):
    Path("s.yaml").write_bytes("target: Größe\n".encode(encoding))
    assert read_yaml(Path("s.yaml")) == {"target": "Größe"}
