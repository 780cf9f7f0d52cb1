import os
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from skw2v import LineCorpus, Word2VecTransformer, WordVectors
from skw2v.graphs import random_walks


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("v.bin", lambda path: WordVectors.load_word2vec_format(path, binary=True)),
        ("v.BIN.gz", lambda path: WordVectors.load_word2vec_format(path, binary=True)),
        ("v.txt", WordVectors.load_word2vec_format),
        ("v.skw2v", WordVectors.load),
    ],
)
def test_the_estimators_vectors_are_saved_in_the_suffixs_format(skw2v, corpus, name, load):
    flags = "--vector-size 8 --architecture cbow --sample 0 --epochs 20 --random-state 3"
    status, out, err = skw2v("train", corpus, "-o", name, *flags.split())
    assert (status, out) == (0, f"Wrote 31 vectors of size 8 to {name}\n")
    assert err == ""
    model = Word2VecTransformer(8, architecture="cbow", sample=0, epochs=20, random_state=3)
    expected = model.fit(LineCorpus(corpus)).word_vectors_
    assert list(load(name).words) == list(expected.words)
    np.testing.assert_array_equal(load(name).vectors, expected.vectors)


@pytest.mark.parametrize("name", ["v.bin", "v.bin.gz", "v.skw2v"])
@pytest.mark.parametrize("limit", [[], ["--limit", "30"]])
def test_subwords_find_the_neighbours_of_a_typo(skw2v, corpus, name, limit):
    flags = ["--subwords", "3", "5", "--n-buckets", "5000", "--vector-size", "12"]
    assert skw2v("train", corpus, "-o", name, *flags).status == 0
    status, out, _ = skw2v("similar", name, "stockk", "-n", "3", *limit)
    assert status == 0
    assert "stockk\tstock\t" in out


@pytest.mark.parametrize(
    ("flags", "word"), [([], "café"), (["--keep-case"], "Café"), (["--pretokenized"], "Café,")]
)
def test_how_text_is_cut(skw2v, corpus, flags, word):
    corpus.write_text(corpus.read_text().replace("stock", "Café,"), "utf-16")
    assert skw2v("train", corpus, "-o", "v.skw2v", "--encoding", "utf-16", *flags).status == 0
    assert word in WordVectors.load("v.skw2v")


@pytest.mark.parametrize("flags", [[], ["--pretokenized"]])
def test_text_as_editors_save_it_gives_the_same_vectors(skw2v, corpus, flags):
    def vectors(text):
        corpus.write_bytes(text.encode())
        assert skw2v("train", corpus, "-o", "v.bin", "--vector-size", 8, *flags).status == 0
        return Path("v.bin").read_bytes()

    clean = corpus.read_text()
    expected = vectors(clean)
    for line_end in ["\r\n", "\r", " \n", "\n\n", "\n  \n"]:
        assert vectors("\ufeff" + clean.replace("\n", line_end) + line_end) == expected
    assert vectors(clean.replace(" ", "\xa0")) == expected


@pytest.mark.parametrize(
    ("content", "message"), [(b"", " is empty."), ("café".encode("cp1252"), "Pass its encoding")]
)
@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_unreadable_text_is_refused_alike_from_a_file_and_a_pipe(refusal, corpus, content, message):
    corpus.write_bytes(content)
    reader, writer = os.pipe()
    os.write(writer, content)
    os.close(writer)
    for source in [corpus, f"/dev/fd/{reader}"]:
        assert message in refusal("train", source, "-o", "v.bin")
    os.close(reader)


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_pipe_gives_the_files_vectors(skw2v, corpus):
    reader, writer = os.pipe()
    os.write(writer, corpus.read_bytes())
    os.close(writer)
    for source, output in [(corpus, "file.bin"), (f"/dev/fd/{reader}", "pipe.bin")]:
        assert skw2v("train", source, "-o", output, "--pretokenized").status == 0
    os.close(reader)
    assert Path("pipe.bin").read_bytes() == Path("file.bin").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.txt -o v.bin", "absent.txt: No such file"),
        (". -o v.bin", "Is a directory"),
        ("corpus.txt -o v.model", "End it in one of .bin"),
        ("corpus.txt -o corpus.txt", "is the input"),
        ("corpus.txt -o v.bin --window 0", "--window must be"),
        ("corpus.txt -o v.bin --epochs 2.5", "--epochs must be"),
        ("corpus.txt -o v.bin --n-jobs 0", "--n-jobs must be"),
        ("corpus.txt -o v.bin --random-state -1", "--random-state must be"),
        ("corpus.txt -o v.bin --min-count 1000", "--min-count 1000"),
        ("corpus.txt -o v.bin --q 2", "--q is for a graph. Pass --edges"),
        ("corpus.txt -o v.bin --encoding klingon", "'klingon' is not a text encoding"),
    ],
)
def test_bad_arguments_are_refused_and_nothing_is_written(refusal, corpus, arguments, message):
    text = corpus.read_text()
    assert message in refusal("train", *arguments.split())
    assert [path.read_text() for path in Path().iterdir()] == [text]


@pytest.mark.parametrize("flags", [[], ["--pretokenized", "--keep-case"]])
def test_phrases_get_vectors(skw2v, tmp_path, flags):
    lines = [f"w{i % 7} w{i} New York w{i + 1} w{i % 11}\n\n" for i in range(300)]
    rare = [f"x{i} y{i} z{i} x{i + 1}\n" for i in range(2000)]
    (tmp_path / "in.txt").write_text("".join(lines + rare))
    assert skw2v("train", "in.txt", "-o", "v.skw2v", "--phrases", *flags).status == 0
    words = WordVectors.load(tmp_path / "v.skw2v").words
    assert ("New_York" if flags else "new_york") in words
    assert "york" not in map(str.lower, words)


@pytest.mark.parametrize(
    ("kind", "flags"), [(nx.MultiGraph, []), (nx.MultiDiGraph, ["--directed"])]
)
@pytest.mark.filterwarnings("ignore::skw2v.exceptions.CollapsedEmbeddingWarning")
def test_edges_give_the_vectors_of_their_walks(skw2v, kind, flags):
    edges = [
        ("Zoë", "07", 2),
        ("07", "7", 1),
        ("7", "7", 3),
        ("07", "Zoë", 1),
        ("7", "New York", 1),
    ]
    edges += [("New York", "alone", 0)]
    lines = [";".join(map(str, edge)) for edge in [("Source", "Target", "Weight"), *edges]]
    Path("g.csv").write_text("\r\n".join(lines), "utf-8-sig", newline="")
    settings = "--n-walks 3 --length 9 --p 2 --q 0.5 --vector-size 4 --epochs 2"
    status, out, _ = skw2v("train", "g.csv", "--edges", "-o", "v.skw2v", *flags, *settings.split())
    assert (status, out) == (0, "Wrote 5 vectors of size 4 to v.skw2v\n")
    (graph := kind()).add_weighted_edges_from(edges)
    walks = random_walks(graph, n_walks=3, length=9, p=2, q=0.5, random_state=0)
    expected = Word2VecTransformer(4, epochs=2, min_count=1, random_state=0).fit(walks)
    found = WordVectors.load("v.skw2v")
    np.testing.assert_array_equal(found[walks.nodes], expected.word_vectors_[walks.nodes])


@pytest.mark.parametrize(
    ("edges", "flags", "message"),
    [
        ("a b", "--p 0", "--p must be"),
        ("a b", "--n-walks 0", "--n-walks must be"),
        ("a b", "--phrases", "does not apply to --edges"),
        ("", "", "no edges"),
        ("a b 0", "", "no edges"),
        ("# Made by me\n\na b 1\n\nb c nan", "", "row 5 of g.txt"),
        ("a,b\nb,New York", "", "'New York' has a space"),
    ],
)
def test_bad_edges_and_walks_are_refused(refusal, edges, flags, message):
    Path("g.txt").write_text(edges)
    assert message in refusal("train", "g.txt", "--edges", "-o", "v.bin", *flags.split())
