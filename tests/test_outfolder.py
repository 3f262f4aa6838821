import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from foldwise import InputError
from foldwise.outfolder import MARKER, replace_file


def test_the_marker_is_utf8_whatever_the_locale():
    claim = r"claim_folder('run', 'sweep', 'foldwise \u00e9t\u00e9.csv')"
    script = f"from foldwise.outfolder import claim_folder; {claim}; open('run/kept', 'w').close(); {claim}"
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([sys.executable, "-c", script], env=os.environ | ascii_locale, check=True)
    assert Path("run", MARKER).read_bytes() == "foldwise été.csv".encode()


@pytest.mark.parametrize(
    ("number", "remedy"), [(errno.EACCES, "Close the file"), (errno.ENOSPC, "Free some space")]
)
def test_a_refused_replacement_keeps_the_old_file_and_names_the_remedy(number, remedy, monkeypatch):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    file = Path("table.csv")
    replace_file(file, "old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(InputError, match=remedy):
        replace_file(file, "new")
    assert (os.listdir(), file.read_text()) == (["table.csv"], "old")
