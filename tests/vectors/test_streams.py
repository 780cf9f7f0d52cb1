import gzip
import os
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from skw2v import WordVectors
from skw2v.vectors._streams import replacing

resource = pytest.importorskip("resource", reason="These tests need POSIX files and limits.")

WV = WordVectors(range(200), np.random.default_rng(0).normal(size=(200, 50)))


@pytest.mark.parametrize("name", ["vectors", "vectors.gz"])
@pytest.mark.parametrize(
    "save",
    [WV.save, WV.save_word2vec_format, lambda path: WV.save_word2vec_format(path, binary=True)],
)
def test_a_save_that_runs_out_of_room_leaves_the_old_file(tmp_path, name, save):
    (tmp_path / name).write_bytes(b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            save(tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: b"old"}


def test_ctrl_c_leaves_nothing_behind(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "vectors"):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_link_and_the_old_permissions_are_kept(tmp_path):
    (tmp_path / "real").touch(0o640)
    (tmp_path / "link").symlink_to("real")
    WV.save(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o640
    assert len(WordVectors.load(tmp_path / "real")) == 200


def test_a_new_file_has_ordinary_permissions(tmp_path):
    (tmp_path / "ordinary").touch()
    WV.save(tmp_path / "vectors")
    assert (tmp_path / "vectors").stat().st_mode == (tmp_path / "ordinary").stat().st_mode


def test_a_pipe_is_written_to_and_read_from(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(WV.save_word2vec_format, tmp_path / "pipe")
        loaded = WordVectors.load_word2vec_format(tmp_path / "pipe")
    np.testing.assert_array_equal(loaded.vectors, WV.vectors)
    assert (tmp_path / "pipe").is_fifo()


def test_gzip_does_not_record_the_drafts_name(tmp_path):
    with replacing(tmp_path / "a.gz") as file:
        file.write(b"content")
    assert gzip.decompress((tmp_path / "a.gz").read_bytes()) == b"content"
    assert b".tmp" not in (tmp_path / "a.gz").read_bytes()


def test_errors_name_the_path_that_was_given(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing/vectors'"):
        WV.save(tmp_path / "missing" / "vectors")
    with pytest.raises(IsADirectoryError):
        WV.save(tmp_path)
    with pytest.raises(FileNotFoundError):
        WordVectors.load(tmp_path / "missing.gz")
