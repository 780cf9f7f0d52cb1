"""Record this version's public names, and store its objects for later versions to open.

Run it once for each release: uv run python tests/compatibility/record.py
Given a new folder, it only stores the objects there, for other platforms to open.
"""

import gzip
import json
import pickle
import sys
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "support"))

import public_api  # noqa: E402
import stored_objects  # noqa: E402


def record_names(path):
    described = public_api.describe()
    if broken := public_api.breaks(public_api.read(path.read_text()), described):
        sys.exit("\n".join(["These promises are broken:", *broken]))
    path.write_text(public_api.write(described))


def store_objects(folder):
    folder.mkdir()  # What a release stored is never made again.
    inputs = stored_objects.make_inputs()
    objects = stored_objects.make_objects(inputs)
    objects["vectors"].save(folder / "vectors.skw2v")
    for name, options in stored_objects.WORD2VEC_FILES.items():
        objects["vectors"].save_word2vec_format(folder / name, **options)
    objects["subword-vectors"].save(folder / "subwords.skw2v")
    objects["subword-vectors"].save_fasttext_format(folder / "subwords.bin")
    for name, value in objects.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value, protocol=4))
    results = {name: stored_objects.results(name, objects, inputs) for name in objects}
    record = json.dumps({"inputs": inputs, "results": results})
    (folder / "results.json.gz").write_bytes(gzip.compress(record.encode(), mtime=0))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        store_objects(Path(sys.argv[1]))
    else:
        record_names(HERE / "public_api.txt")
        store_objects(HERE / version("skw2v"))
