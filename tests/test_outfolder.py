import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

import foldwise
from foldwise import InputError
from foldwise.cli.main import main
from foldwise.outfolder import LOCK, MARKER, claim_folder, locked, replace_file
from support import call

STUDY = ("dataset=iris", "model=lda", "resampling=holdout", "workers=1", "out=run")
HOLDER = """
import sys
from pathlib import Path
from foldwise.outfolder import claim_folder
with claim_folder(Path("run"), "study", sys.argv[1]):
    print(flush=True)
    input()
"""


def held_by(owner):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    holder = subprocess.Popen([sys.executable, "-c", HOLDER, owner], **pipes)
    assert holder.stdout.readline()
    return holder


def test_a_folder_is_locked_while_a_command_writes_and_free_once_that_is_killed(capsys):
    with held_by("another study") as holder:
        assert call(*STUDY) == 2
        assert Path("run", MARKER).read_text() == "another study"
        holder.kill()
    assert call(*STUDY) == 0
    assert not Path("run", LOCK).exists()
    with held_by(Path("run", MARKER).read_text()) as holder:  # the same study
        assert call(*STUDY) == 2
        assert main(["report", "run"]) == 2
        holder.kill()
    assert capsys.readouterr().err.count("Another foldwise command is writing in") == 3
    assert foldwise.load("run").manifest["fits"]["planned"] == 1


def test_a_study_holds_the_lock_until_its_report_is_written(monkeypatch):
    def write_report(results, *_):
        with pytest.raises(InputError, match="is writing in"), locked(results.folder):
            pass
        Path("tried").touch()

    monkeypatch.setattr("foldwise.runner.write_report", write_report)
    assert call(*STUDY) == 0
    assert Path("tried").exists()


def test_a_claim_leaves_nothing_behind_if_it_is_refused_or_unused():
    with claim_folder(Path("run"), "study"):
        pass
    Path("notes.txt").touch()
    with pytest.raises(InputError, match="other files"), claim_folder(Path(), "study"):
        pass
    assert os.listdir() == ["notes.txt"]


def test_a_file_system_without_locks_can_be_written(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    with claim_folder(Path("run"), "study") as folder:
        replace_file(folder / "table.csv", "kept")
    assert Path("run/table.csv").read_text() == "kept"


def test_the_marker_of_an_earlier_sweep_is_recognized_and_loses_its_password():
    command = "foldwise -m tracking.uri=http://ann:hunter2@127.0.0.1:1"
    Path("run/0").mkdir(parents=True)
    Path("run", MARKER).write_text(command)
    with claim_folder(Path("run"), "sweep", command):
        assert "hunter2" not in Path("run", MARKER).read_text()


def test_the_marker_is_utf8_whatever_the_locale():
    claim = r"claim_folder('run', 'sweep', 'foldwise \u00e9t\u00e9.csv')"
    script = "from foldwise.outfolder import claim_folder\n" + f"with {claim}: open('run/kept', 'w')\n" * 2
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
