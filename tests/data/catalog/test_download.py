import gzip
import subprocess
import sys
import threading
import time

import pooch
import pytest

from foldwise.data.catalog import download
from foldwise.data.catalog.download import RemoteFile, fetch, find_local, remote_files
from foldwise.errors import InputError
from foldwise.limits import Limits
from registry_support import closed_address, files_in, isolate, serving, sha256

TABLE = b"a,b,y\n" + b"1.5,2.5,yes\n3.5,4.5,no\n" * 10_000
FETCH = """
import sys
from foldwise.data.catalog.download import RemoteFile, fetch
print(fetch([RemoteFile(*sys.argv[1:])], "test")[0])
"""


@pytest.fixture(autouse=True)
def folders(monkeypatch, tmp_path):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # between attempts
    return isolate(monkeypatch, tmp_path)


@pytest.fixture
def server():
    with serving() as running:
        yield running


def offer(server, page):
    server.pages["/table.csv"] = page
    return RemoteFile(f"{server.address}/table.csv", sha256(TABLE))


def cut(handler, length=len(TABLE)):  # noqa: B008
    handler.begin(length)
    handler.wfile.write(TABLE[:100_000])


def refusal(*files):
    with pytest.raises(InputError) as caught:
        fetch(files, "Data set 'mine'")
    return str(caught.value)


def test_a_file_is_downloaded_once(server, folders, capsys):
    file = offer(server, TABLE)
    [path] = fetch([file], "test")

    assert fetch([file], "test") == [path] == files_in(folders[1])
    assert path.read_bytes() == TABLE and path.name == "table.csv"
    assert server.hits["/table.csv"] == 1
    assert files_in(folders[0]) == []
    assert capsys.readouterr() == ("", "Downloading table.csv\n")


def test_a_terminal_shows_a_progress_bar(server, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    server.pages["/%5Bred%5D.csv"] = TABLE
    fetch([RemoteFile(f"{server.address}/%5Bred%5D.csv", sha256(TABLE))], "test")

    shown = capsys.readouterr().err
    assert "Downloading [red].csv" in shown and "230.0/230.0 kB" in shown


def test_the_checksum_is_of_the_file_and_not_of_its_transfer_encoding(server):
    def compressed(handler):
        handler.send_response(200)
        handler.send_header("Content-Encoding", "gzip")
        handler.end_headers()
        handler.wfile.write(gzip.compress(TABLE))

    assert fetch([offer(server, compressed)], "test")[0].read_bytes() == TABLE


def test_foldwise_data_is_searched_by_name_and_checksum_at_any_depth(server, folders):
    data = folders[0]
    for place, content in ("a/table.csv", b"another table"), ("b/c/d/table.csv", TABLE):
        (data / place).parent.mkdir(parents=True)
        (data / place).write_bytes(content)
    (data / "a" / "circle").symlink_to(data)

    assert fetch([offer(server, TABLE)], "test") == [data / "b/c/d/table.csv"]
    assert not server.hits and not folders[1].exists()


def test_foldwise_data_comes_before_the_cache(server, folders):
    file = offer(server, TABLE)
    fetch([file], "test")
    (folders[0] / "table.csv").write_bytes(TABLE)

    assert find_local([file]) == {file: folders[0] / "table.csv"}


def test_a_damaged_file_in_the_cache_is_replaced(server):
    file = offer(server, TABLE)
    fetch([file], "test")[0].write_bytes(TABLE[:-1])

    assert find_local([file]) == {}
    assert fetch([file], "test")[0].read_bytes() == TABLE


@pytest.mark.parametrize(
    ("page", "cause", "attempts"),
    [
        (b"<html>Sign in</html>", f"wrong checksum: the server sent {sha256(b'<html>Sign in</html>')}", 3),
        (cut, "the connection was cut", 3),
        (lambda handler: cut(handler, None), "wrong checksum", 3),
        (lambda handler: None, "the connection was cut", 3),
        (404, "the server answered 404", 1),
        (503, "the server answered 503", 3),
    ],
    ids=["checksum", "cut", "cut without a length", "hung up", "404", "503"],
)
def test_a_failure_names_its_cause_and_leaves_nothing(server, folders, page, cause, attempts):
    file = offer(server, page)
    message = refusal(file)

    assert cause in message and file.url in message and file.sha256 in message
    assert server.hits["/table.csv"] == attempts
    assert files_in(folders[1]) == []


def test_a_download_stops_at_the_size_limit(server, folders):
    with pytest.raises(InputError, match=r"larger than 1 MB: raise limits\.decompressed_mb"):
        fetch([offer(server, TABLE * 5)], "test", Limits(decompressed_mb=1))
    assert files_in(folders[1]) == [] and server.hits["/table.csv"] == 1


def test_a_downloaded_file_has_the_permissions_of_any_new_file(server, tmp_path):
    (tmp_path / "new").touch()
    assert fetch([offer(server, TABLE)], "test")[0].stat().st_mode == (tmp_path / "new").stat().st_mode


def test_a_passing_fault_is_retried(server):
    assert fetch([offer(server, [cut, 503, TABLE])], "test")[0].read_bytes() == TABLE


def test_a_silent_server_is_waited_for_once(server, monkeypatch):
    monkeypatch.setattr(download, "_TIMEOUTS", (30, 0.5))
    done = threading.Event()
    first = offer(server, lambda handler: done.wait(60))
    message = refusal(first, RemoteFile(f"{server.address}/other.csv", sha256(b"other")))
    done.set()

    assert message.count("no answer within 0.5 seconds") == 2
    assert "/other.csv" not in server.hits and server.hits["/table.csv"] == 1


def test_a_missing_certificate_bundle_is_named(server, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "absent.pem"))
    secure = RemoteFile(f"{server.address.replace('http:', 'https:')}/table.csv", sha256(TABLE))
    assert "CA certificate bundle" in refusal(secure)


def test_offline_the_message_says_what_to_get_and_where_to_put_it(folders):
    data, downloads = folders
    (data / "train.csv").write_bytes(b"edited")
    files = [
        RemoteFile(f"{closed_address()}/{name}.csv", sha256(name.encode())) for name in ("train", "test")
    ]
    message = refusal(*files)

    for expected in [*(file.url for file in files), *(file.sha256 for file in files), "offline"]:
        assert expected in message
    assert f"in {downloads}, or anywhere under {data} (FOLDWISE_DATA)" in message
    assert f"{data / 'train.csv'} has that name, but another checksum" in message

    downloads.mkdir(exist_ok=True)
    (downloads / "train.csv").write_bytes(b"train")
    (data / "test.csv").write_bytes(b"test")
    assert fetch(files, "test") == [downloads / "train.csv", data / "test.csv"]


def test_a_mirror_stands_in_with_its_own_checksum(server):
    server.pages["/mirror/table.csv"] = TABLE[:-1]
    mirror = {"url": f"{server.address}/mirror/table.csv", "sha256": sha256(TABLE[:-1])}
    [file] = remote_files(
        {"url": f"{server.address}/table.csv", "sha256": sha256(TABLE), "mirrors": [mirror]}
    )

    assert fetch([file], "test")[0].read_bytes() == TABLE[:-1]
    assert file in find_local([file])


def test_secrets_in_an_address_stay_out_of_messages(capsys, monkeypatch):
    monkeypatch.setattr(pooch.get_logger().handlers[0], "stream", sys.stderr)
    address = closed_address().replace("//", "//me:hunter2@")
    message = refusal(RemoteFile(f"{address}/table.csv?token=hunter2", sha256(TABLE)))

    assert "/table.csv" in message
    assert "hunter2" not in message + capsys.readouterr().err


@pytest.mark.parametrize("path", ["/a/..%2F..%2Fup.csv", "/a/..%5Cup.csv", "/%2E%2E", "/", "/a%00b"])
def test_an_address_names_no_file_outside_the_cache(path):
    name = RemoteFile(f"http://127.0.0.1{path}", sha256(TABLE)).name
    assert name in ("up.csv", "download", "a_b")


def test_a_cache_that_cannot_be_written_is_one_clear_error(server, folders):
    folders[1].write_text("a file, not a folder")
    assert "Set FOLDWISE_DOWNLOADS" in refusal(offer(server, TABLE))


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"url": "http://127.0.0.1/a.csv"}, "each url needs one sha256"),
        ({"url": "http://127.0.0.1/a.csv", "sha256": "abc"}, "'abc' is not a SHA-256 checksum"),
        ({"url": "a.csv", "sha256": sha256(TABLE)}, "use `path`"),
        ({"url": "http://127.0.0.1:port/a.csv", "sha256": sha256(TABLE)}, "not an http or https address"),
        ({"url": "http://127.0.0.1/a.csv", "sha256": sha256(TABLE), "mirrors": ["b"]}, "each of its mirrors"),
    ],
)
def test_a_bad_address_or_checksum_is_refused(entry, expected):
    with pytest.raises(InputError, match=expected):
        remote_files(entry)


def fetch_in_a_process(file):
    return subprocess.Popen(
        [sys.executable, "-c", FETCH, file.url, file.sha256], stdout=subprocess.PIPE, text=True
    )


def test_two_processes_at_once_both_get_the_file(server, folders):
    both_half_way = threading.Barrier(2)

    def in_step(handler):
        cut(handler)
        both_half_way.wait(120)
        handler.wfile.write(TABLE[100_000:])

    file = offer(server, in_step)
    processes = [fetch_in_a_process(file) for _ in range(2)]
    printed = [process.communicate(timeout=120)[0].strip() for process in processes]

    [path] = files_in(folders[1])
    assert [process.returncode for process in processes] == [0, 0]
    assert printed == [str(path)] * 2 and path.read_bytes() == TABLE


def test_a_killed_download_leaves_no_file_that_would_be_used(server, folders):
    half_way, done = threading.Event(), threading.Event()

    def stall(handler):
        cut(handler)
        half_way.set()
        done.wait(120)

    file = offer(server, stall)
    process = fetch_in_a_process(file)
    started = half_way.wait(120)
    process.kill()
    process.communicate()
    done.set()

    assert started and file.name not in [path.name for path in files_in(folders[1])]
    assert fetch([offer(server, TABLE)], "test")[0].read_bytes() == TABLE
