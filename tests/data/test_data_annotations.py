import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scnetbench import InputError
from scnetbench.data.barcodes import match_names
from scnetbench.data.dataset import Request
from scnetbench.data.load import load_dataset

MARKERS = {"T": ["CD3D", "CD3E"], "B": ["CD79A", "MS4A1"]}
RESPELLINGS = [str, str.lower, lambda name: name[:-2], lambda name: name.replace("-", "."), "donor1_{}".format]


@pytest.fixture
def labelled(clean, tmp_path):
    """Write a table as a label file, and return the labels and notes that it gives."""

    def load(table, **options):
        table.to_csv(tmp_path / "labels.csv", **options)
        data = load_dataset(clean, Request(labels=[tmp_path / "labels.csv"]))
        return list(*data.labels.values()), " ".join(data.notes)

    return load


@pytest.mark.parametrize("respell", RESPELLINGS)
def test_labels_join_by_name_in_any_order_and_spelling(clean, labelled, respell):
    labels, notes = labelled(clean.obs["type"].rename(index=respell).sample(frac=1, random_state=0))
    assert labels == list(clean.obs["type"])
    assert "Matched 40 of 40 cells (100.0%)" in notes


@pytest.mark.parametrize(
    "options",
    [{"header": False}, {"index_label": False}, {"sep": "\t", "encoding": "utf-16"}, {"quoting": 1, "sep": " "}],
)
def test_label_file_layouts(clean, labelled, options):
    assert labelled(clean.obs["type"][::-1], **options)[0] == list(clean.obs["type"])


@given(st.lists(st.text("ACGT", min_size=10, max_size=10), min_size=1, unique=True), st.data())
def test_every_respelled_barcode_finds_its_cell(barcodes, data):
    cells = [f"{each}-1" for each in barcodes]
    order = data.draw(st.lists(st.integers(0, len(cells) - 1), unique=True))
    respell = data.draw(st.sampled_from(RESPELLINGS))
    expected = [order.index(at) if at in order else -1 for at in range(len(cells))]
    assert list(match_names(cells, [respell(cells[at]) for at in order])) == expected


def test_ambiguous_spellings_match_nothing():
    assert list(match_names(["AAACCCGG-1", "AAACCCGG-2"], ["AAACCCGG"])) == [-1, -1]
    assert list(match_names(["AAACCCGG-1"], ["AAACCCGG-2"])) == [-1]
    assert list(match_names(["a_AAACCCGG"], ["b_AAACCCGG"])) == [-1]


def test_unlabelled_cells_are_kept_and_not_scored(clean, labelled):
    labels, notes = labelled(clean.obs["type"][20:])
    assert pd.isna(labels[:20]).all()
    assert labels[20:] == list(clean.obs["type"][20:])
    assert "20 of 40 cells (50.0%)" in notes


def test_a_barcode_twice(clean, labelled):
    types = clean.obs["type"]
    assert labelled(pd.concat([types, types[:1]]))[0] == list(types)
    with pytest.raises(InputError, match=f"{types.index[0]} is given 'T cell' and 'B'"):
        labelled(pd.concat([types, pd.Series({types.index[0]: "B"})]))


def test_labels_are_never_joined_by_position(clean, labelled):
    with pytest.raises(InputError, match="never by position"):
        labelled(clean.obs["type"], index=False)
    with pytest.raises(InputError, match="never by position"):
        load_dataset(clean, Request(labels=[clean.obs["type"].reset_index(drop=True)]))


def test_labels_that_read_as_missing_or_as_code_stay_text(clean, labelled):
    given_labels = ["NA", "None", "1", "=SUM(A1)", "<b>"] * 8
    labels, notes = labelled(pd.Series(given_labels, clean.obs_names))
    assert labels == given_labels
    assert "'NA' (8 cells)" in notes
    assert "'None' (8 cells)" in notes


def test_a_no_break_space_makes_no_new_type(clean, labelled):
    assert set(labelled(pd.Series(["T cell", "T\xa0cell"] * 20, clean.obs_names))[0]) == {"T cell"}


def test_the_column_must_be_clear(clean, labelled):
    clean.obs["score"] = np.random.default_rng(0).random(40)
    assert labelled(clean.obs[["score", "type"]])[0] == list(clean.obs["type"])
    with pytest.raises(InputError, match="several columns: type, donor"):
        labelled(clean.obs)
    with pytest.raises(InputError, match="Did you mean 'type'"):
        load_dataset(clean, Request(labels=["typ"]))
    with pytest.raises(InputError, match="holds measurements"):
        load_dataset(clean, Request(labels=["score"]))


def test_ignored_labels_are_clustered_and_not_scored(clean):
    data = load_dataset(clean, Request(labels=["type"], ignore_labels=["B"], partitions=["type"]))
    assert list(data.labels["type"].isna()) == list(clean.obs["type"] == "B")
    assert list(data.partitions["type"]) == list(clean.obs["type"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.json", json.dumps(MARKERS)),
        ("m.gmt", "T\tna\tCD3D\tCD3E\nB\t\tCD79A\tMS4A1\n"),
        ("m.csv", "cell_type,gene\nT,cd3d\nT,Cd3e\nB,ENSG00000000002.7\nB,MS4A1\n"),
        ("m.csv", "Table S1\n\ngene;p;cluster\nCD3D;0,1;T\nCD3E;0,2;T\nCD79A;0,1;B\nMS4A1;0,3;B\n"),
        (
            "m.csv",
            '"p","cluster","gene"\n"1",0.1,"T","CD3D"\n"2",0.1,"T","CD3E"\n"3",0,"B","CD79A"\n"4",0,"B","MS4A1"\n',
        ),
        ("m.tsv", "T\tCD3D, CD3E\nB\tCD79A, MS4A1\n"),
        ("m.csv", "T,B\nCD3D,CD79A\nCD3E,MS4A1\n"),
    ],
)
def test_marker_file_layouts(clean, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert load_dataset(clean, Request(markers=tmp_path / name)).markers.types == MARKERS


def test_marker_communities(clean):
    by_gene = load_dataset(clean, Request(markers=MARKERS, min_cells=40)).markers
    by_type = load_dataset(clean, Request(markers=MARKERS, communities="cell_type")).markers
    np.testing.assert_array_equal(by_gene.membership, clean.X[:, :4] > 0)
    np.testing.assert_array_equal(by_type.membership, clean.X[:, :4].reshape(40, 2, 2).any(axis=2))
    expected = np.log1p(1e4 * clean.X[:, :4] / clean.X.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(by_gene.expression, expected, rtol=1e-5)


def test_missing_markers_are_named(clean):
    assert "Markers not among the genes: XIST." in load_dataset(clean, Request(markers=["LYZ", "XIST"])).notes
    with pytest.raises(InputError, match=r"None of the markers \(SLC17A7"):
        load_dataset(clean, Request(markers="brain"))
    with pytest.raises(InputError, match="need a cell type for every marker"):
        load_dataset(clean, Request(markers=["LYZ"], communities="cell_type"))


def test_brain_markers_peak_in_their_published_types(public_data):
    request = Request(labels=["cell_type"], ignore_labels=["fetal_quiescent", "fetal_replicating"], markers="brain")
    data = load_dataset(public_data / "labelled/darmanis_brain_human.h5ad", request)
    expression = pd.DataFrame(data.markers.expression, columns=data.markers.genes)
    means = expression.groupby(np.asarray(data.labels["cell_type"])).mean()
    peaks = [means[genes].mean(axis=1).idxmax().lower() for genes in data.markers.types.values()]
    assert [peak[:3] for peak in peaks] == ["neu", "neu", "ast", "oli", "opc", "mic", "end"]
