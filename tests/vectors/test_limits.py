"""Files past a limit, at their real sizes, in a process that may allocate little."""

import shutil
import subprocess
import sys

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.unsanitized,
    pytest.mark.skipif(sys.platform != "linux", reason="The cap is read from /proc."),
]

SCRIPT = """
import gzip, os, re, resource, struct, zlib
from pathlib import Path
from skw2v import WordVectors

def write(name, start, size=None):
    Path(name).write_bytes(start)
    os.truncate(name, size or len(start))  # The rest is a hole, which takes no room on disk.
    return name

def own(n_words, vector_size, offset):
    header = b"\\x89SKW2V\\r\\n" + struct.pack("<2I4Q12x", 1, 0, n_words, vector_size, 0, offset)
    return header + struct.pack("<I", zlib.crc32(header))

rows = b"".join(b"w%d 1 2 3.5\\n" % row for row in range(2000))
word2vec, load = WordVectors.load_word2vec_format, WordVectors.load
cases = [
    (word2vec, write("a", b"1000000000000 3\\n" + rows, 2**34), {}, "too soon"),
    (word2vec, write("b.gz", gzip.compress(b"1000000000000 3\\n" + rows)), {}, "ends after 2,000"),
    (word2vec, write("c", b"1000000000000 3\\n" + b"w 123456789abc" * 2000, 2**34),
     {"binary": True}, "too soon"),
    (word2vec, write("d", b"3 1000000000000\\n", 2**34), {"binary": True}, "vector size must be"),
    (word2vec, write("e", b"1000000000000 1048576\\n", 2**34), {"binary": True}, "longer than"),
    (word2vec, write("f", b"", 2**34), {"no_header": True}, "longer than"),
    (word2vec, write("g", b"one line " * 2**22), {"no_header": True}, "vector size must be"),
    (word2vec, write("h", b"1 3\\n" + b"one line " * 2**22), {}, "got over 1,048,576 fields"),
    (load, write("i", own(10**12, 300, 64), 2**34), {}, "does not list"),
    (load, write("j", own(1, 300, 2**60), 2**34), {"mmap": True}, "inside the vocabulary"),
    (load, write("k.gz", gzip.compress(own(10**12, 300, 2**60))), {}, "inside the vocabulary"),
    (WordVectors(["a"], [[1]]).evaluate_pairs, "g", {}, "longer than"),
]

# The cap starts from what the imports have used.
used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 600 * 2**20,) * 2)
for read, path, options, cause in cases:
    try:
        read(path, **options)
    except ValueError as error:
        assert re.search(cause, str(error)), error
        print("refused")
"""


def test_files_past_a_limit_are_refused_without_allocating(tmp_path):
    run = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True
    )
    shutil.rmtree(tmp_path)
    assert run.stdout.split() == ["refused"] * 12, run.stderr
