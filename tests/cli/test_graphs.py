"""`skw2v map` on graphs and sparse matrices, and in more dimensions."""

import csv
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.io import mmwrite
from sklearn.neighbors import kneighbors_graph

from skw2v import SNE

ROWS = np.random.default_rng(0).normal(size=(100, 12))
GRAPH = kneighbors_graph(ROWS, 6, mode="distance")
QUICK = ["-o", "map.csv", "--max-iter", 30, "--quiet"]


def expected_map(rows, **parameters):
    return SNE(max_iter=30, random_state=0, **parameters).fit_transform(rows)


def read_map():
    with open("map.csv", newline="") as file:
        header, *rows = csv.reader(file)
    return header, np.array(rows)


def test_more_dimensions_and_perplexities_go_to_a_table_only(skw2v, refusal):
    np.save("rows.npy", ROWS)
    flags = ["--n-components", 5, "--perplexity", "3,20", "--dof", 2]
    assert skw2v("map", "rows.npy", *flags, *QUICK).status == 0
    header, points = read_map()
    assert header == ["x1", "x2", "x3", "x4", "x5"]
    expected = expected_map(ROWS, n_components=5, perplexity=[3, 20], dof=2)
    assert_array_equal(points.astype(float), expected)
    assert "Write a .csv" in refusal("map", "rows.npy", "-o", "map.png", "--n-components", 5)


@pytest.mark.parametrize(("name", "save"), [("a.npz", sp.save_npz), ("a.mtx", mmwrite)])
@pytest.mark.parametrize(
    ("matrix", "parameters", "report"),
    [
        (sp.csr_array(1 * (ROWS > 0.5)), {"metric": "jaccard"}, "100 rows of 12 numbers"),
        (GRAPH, {"affinity": "precomputed"}, "100 nodes"),
        (GRAPH, {"metric": "precomputed", "perplexity": 2}, "mnp@6"),
    ],
)
def test_a_sparse_matrix_gives_the_estimators_map(skw2v, name, save, matrix, parameters, report):
    save(name, matrix)
    flags = [part for key, value in parameters.items() for part in (f"--{key}", value)]
    status, out, err = skw2v("map", name, *flags, *QUICK)
    assert (status, err) == (0, "")
    assert report in out
    assert_array_equal(read_map()[1].astype(float), expected_map(matrix, **parameters))


def test_a_limit_cuts_a_square_matrix_both_ways(skw2v):
    np.save("kernel.npy", kernel := np.exp(ROWS @ ROWS.T / 4))
    assert skw2v("map", "kernel.npy", "--affinity", "precomputed", "--limit", 50, *QUICK)[0] == 0
    expected = expected_map(kernel[:50, :50], affinity="precomputed")
    assert_array_equal(read_map()[1].astype(float), expected)


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("Source,Target,Weight\nb,#a,2\n#a,c d,1\nc d,b,0.5\n", []),
        ('# A comment, with a comma\n\nb  #a\n#a b\n#a "c d"\n"c d" b 0.5\n', []),
        ("\tb\t#a\t2\n\t#a\tc d\t1\n\tb\tc d\t.5\n", []),
        ("u\tv\tw\r\nb\t#a\t2\r\n#a\tc d\t1\r\nb\tc d\t.5", ["--header"]),
        ("b #a {'day': 'a, b', 'weight': 2}\n#a \"c d\" {}\nb \"c d\" {'weight': 0.5}\n", []),
        ("b,#a,{'weight': np.int64(2)}\n#a,c d,{'a': 3}\nb,c d,{'weight': 0.5, 'a': 1}\n", []),
        ("Source,Target,Type,Weight\nb,#a,Directed,2\n#a,c d,Directed,1\nc d,b,,0.5\n", []),
        ("Id;Weight;Target;Source;Label\n0;2;#a;b;x\n1;1;c d;#a;\n2;0.5;b;c d;\n", []),
        ("one,other,weight\rb,#a,2\r#a,c d\rc d,b,0.5\r", []),
        (",u,v,weight\n0,b,#a,2\n1,#a,c d,1\n2,c d,b,0.5\n", []),
        ('"from" "to" "weight"\n"1" "b" "#a" 2\n"2" "#a" "c d" 1\n"5" "c d" "b" 0.5\n', []),
        ("b|#a|2\n#a|c d\nc d|b|0.5\n", ["--delimiter", "|"]),
    ],
)
def test_edges_are_an_undirected_graph_with_named_nodes(skw2v, text, flags):
    Path("graph.txt").write_text(text)
    assert skw2v("map", "graph.txt", "--edges", *flags, *QUICK).status == 0
    table, weights = read_map()[1], np.array([[0, 2, 0.5], [2, 0, 1], [0.5, 1, 0]])
    assert list(table[:, 0]) == ["b", "#a", "c d"]
    assert_array_equal(table[:, 1:].astype(float), expected_map(weights, affinity="precomputed"))


@pytest.mark.parametrize(
    ("name", "text", "flags", "message"),
    [
        ("g.csv", "u,v,w\na,b,1", "--edges", "pass --header"),
        ("g.csv", "a,b\nc", "--edges", "has ['c']"),
        ("g.csv", "a,b,1\nb,c,\nc,a,2", "--edges", "row 2 of g.csv"),
        ("g.tsv", '"a\tb\nb"\tc\nc\ta', "--edges", "pass --no-quoting"),
        ("g.csv", "a,b,-1", "--edges", "weight of at least 0"),
        ("g.csv", "a,b,{'weight': None}", "--edges", "weight of at least 0"),
        ("g.csv", "from,to", "--edges", "no edges"),
        ("g.csv", "a,b", "--edges --standardize", "not for a graph"),
        ("g.csv", "a,b", "--edges --metric cosine", "does not apply"),
        ("g.edges", "a b", "", "pass --edges"),
        ("g.npz", "PK\x03\x04", "", "not a sparse matrix"),
        ("g.npz", "", "", "not a sparse matrix"),
        ("g.mtx", "1 2 3", "", "Matrix Market"),
    ],
)
def test_bad_files_are_refused(refusal, name, text, flags, message):
    Path(name).write_text(text)
    assert message in refusal("map", name, "-o", "map.csv", *flags.split())


@pytest.mark.parametrize("names", ["", "node_1 node_2\n", "u v w\n"])
@pytest.mark.parametrize("sign", ", ")
def test_words_above_numbered_nodes_are_the_columns_names(skw2v, names, sign):
    Path("g.txt").write_text((names + "100 200\n200 300\n300 100\n").replace(" ", sign))
    assert skw2v("map", "g.txt", "--edges", *QUICK).status == 0
    assert list(read_map()[1][:, 0]) == ["100", "200", "300"]


@pytest.mark.parametrize("head", [",src,dst", ",0,1", '"","V1","V2"', "from,to"])
def test_the_row_numbers_of_pandas_and_r_are_no_nodes(skw2v, head):
    Path("g.csv").write_text(f"{head}\n1,100,200\n2,200,300\n3,300,100\n")
    assert skw2v("map", "g.csv", "--edges", *QUICK).status == 0
    assert list(read_map()[1][:, 0]) == ["100", "200", "300"]


@pytest.mark.filterwarnings("always::UserWarning")
@pytest.mark.parametrize(
    ("name", "cell", "warning"),
    [("year", 2020, "'year' is taken for the weight"), ("kind", "likes", "No column is named")],
)
def test_a_third_column_of_another_name_is_pointed_out(skw2v, name, cell, warning):
    Path("g.csv").write_text(f"from,to,{name}\na,b,{cell}\nb,c,{cell}\n")
    status, _, err = skw2v("map", "g.csv", "--edges", *QUICK)
    assert (status, warning in err) == (0, True)


@pytest.mark.filterwarnings("always::UserWarning")
@pytest.mark.parametrize(
    ("names", "warning", "n_nodes"),
    [("one,other", "is taken for an edge", 5), ("Source,Target,Type", "No column is named", 3)],
)
def test_a_doubtful_first_row_is_pointed_out(skw2v, names, warning, n_nodes):
    Path("g.csv").write_text(f"{names}\na,b\nb,c\nc,a\n")
    assert warning in skw2v("map", "g.csv", "--edges", *QUICK).err
    assert len(read_map()[1]) == n_nodes


def test_an_index_out_of_bounds_is_refused(refusal):
    np.savez("g.npz", format=b"csr", shape=(2, 2), data=[1], indices=[10**8], indptr=[0, 1, 1])
    assert "not a sparse matrix" in refusal("map", "g.npz", "-o", "map.csv")


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ("Ann,Zoë,1,,\n,,,,\nZoe\u0308,Bob,2,,\n", []),
        ("Ann\t\tZoë\t1\nZoë\tBob\t\t2\n", ["--delimiter", r"\t+"]),
    ],
)
def test_padding_and_decomposed_accents_change_no_edge(skw2v, content, flags):
    maps = []
    for text, more in [("Ann,Zoë,1\nZoë,Bob,2\n", []), (content, flags)]:
        Path("edges.csv").write_text(text, "utf-8")
        assert skw2v("map", "edges.csv", "--edges", *more, *QUICK).status == 0
        maps.append(Path("map.csv").read_bytes())
    assert maps[0] == maps[1]
