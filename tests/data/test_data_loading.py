import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.io import mmwrite

from scnetbench import InputError
from scnetbench.data.dataset import Request
from scnetbench.data.load import load_dataset
from scnetbench.data.matrices import canonical

pytestmark = pytest.mark.filterwarnings("ignore:.*names are not unique")
small_counts = arrays(np.float32, (12, 6), elements=st.sampled_from([0, 0, 0, 1, 2, 7]), fill=st.nothing())


def load(source, **request):
    return load_dataset(source, Request(**request))


def normalised(counts):
    return counts / counts.sum(axis=1, keepdims=True) * 1e4


TRANSFORMS = {
    "normalised": normalised,
    "logged": lambda counts: np.log1p(normalised(counts)),
    "logged values": lambda counts: np.log2(1 + counts),
    "negative": lambda counts: (counts - counts.mean(axis=0)) / counts.std(axis=0),
}


@pytest.mark.parametrize("kind", TRANSFORMS)
@pytest.mark.parametrize("place", ["layer 'counts'", "raw"])
def test_counts_are_found_behind_a_transformed_x(clean, kind, place):
    adata = AnnData(TRANSFORMS[kind](clean.X), clean.obs, clean.var)
    with pytest.raises(InputError, match=f"No raw counts were found: X holds {kind}"):
        load(adata)
    if place == "raw":
        adata.raw = clean
    else:
        adata.layers["counts"] = clean.X
    data = load(adata)
    np.testing.assert_array_equal(data.cells.counts.toarray(), clean.X)
    assert f"Counts: {place}, which holds whole counts." in data.notes


def test_several_candidates_are_named(clean):
    adata = AnnData(np.log1p(clean.X), layers={"spliced": clean.X, "unspliced": clean.X + 1})
    with pytest.raises(InputError, match="--layer spliced or --layer unspliced"):
        load(adata)
    with pytest.raises(InputError, match="X holds logged"):
        load(adata, layer="X")
    assert load(adata, layer="unspliced").cells.counts.sum() == (clean.X + 1).sum()


def test_fractional_counts_are_counts(clean):
    clean.X[:, 0] += 30
    clean.X = (clean.X * np.random.default_rng(0).uniform(0.8, 1, clean.shape)).astype(np.float32)
    np.testing.assert_array_equal(load(clean).cells.counts.toarray(), clean.X)


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "infinite"), (-1, "negative")])
def test_one_bad_value_among_many_cells_is_found(value, cause):
    counts = np.ones((2000, 3))
    counts[1, 1] = value
    with pytest.raises(InputError, match=cause):
        load(AnnData(counts))


def test_empty_cells_are_dropped_and_named_and_empty_genes_stay(clean):
    clean.X[3], clean.X[:, 0] = 0, 0
    data = load(clean, labels=["type"], markers=["CD3D", "LYZ"])
    assert data.cells.counts.shape == (39, 12)
    assert f"Dropped 1 cell with no counts: {clean.obs_names[3]}." in data.notes
    assert list(data.labels["type"]) == list(clean.obs["type"].drop(clean.obs_names[3]))
    assert np.isfinite(data.markers.expression).all()


def test_duplicate_cells_stay(clean):
    data = load(clean[[0] * 30 + [1]].copy())
    assert list(data.rows) == list(range(31))


def test_no_cells_is_refused(clean):
    with pytest.raises(InputError, match="no cells"):
        load(clean[:0])


@given(small_counts, st.sampled_from([sparse.csr_matrix, sparse.csc_array, sparse.coo_array]), st.sampled_from("ifdH"))
def test_equal_values_give_equal_bytes(counts, form, dtype):
    stored = form(counts + 1, dtype=dtype)
    stored.data -= 1  # Zeros are now stored.
    found, expected = canonical(stored), sparse.csr_array(counts)
    for part in ("data", "indices", "indptr"):
        assert getattr(found, part).tobytes() == getattr(expected, part).tobytes()
        assert getattr(canonical(counts), part).tobytes() == getattr(expected, part).tobytes()
    assert stored.nnz == counts.size


@given(
    small_counts,
    st.fixed_dictionaries(
        {},
        optional={
            "min_counts": st.integers(0, 8),
            "max_counts": st.integers(8, 20),
            "min_genes": st.integers(0, 3),
            "max_genes": st.integers(2, 6),
            "max_mito": st.sampled_from([0, 25, 50, 100]),
            "min_cells": st.integers(0, 5),
        },
    ),
)
def test_filters_agree_with_a_plain_loop(counts, filters):
    genes = np.array(["MT-CO1", "mt-Nd1", "MTOR", "A", "B", "C"])
    rows = [
        at
        for at, cell in enumerate(counts)
        if max(1, filters.get("min_counts", 0)) <= cell.sum() <= filters.get("max_counts", 99)
        and filters.get("min_genes", 0) <= np.count_nonzero(cell) <= filters.get("max_genes", 99)
        and 100 * cell[:2].sum() / cell.sum() <= filters.get("max_mito", 100)
    ]
    columns = [at for at in range(6) if np.count_nonzero(counts[rows, at]) >= filters.get("min_cells", 0)]
    rows = [at for at in rows if counts[at, columns].any()]
    assume(rows)
    data = load(AnnData(counts, var=pd.DataFrame(index=genes)), **filters)
    assert (list(data.rows), list(data.cells.genes)) == (rows, list(genes[columns]))
    np.testing.assert_array_equal(data.cells.counts.toarray(), counts[rows][:, columns])
    dropped = [note.split() for note in data.notes if note.startswith("Dropped")]
    assert sum(int(words[1]) for words in dropped if words[2].startswith("cell")) == 12 - len(rows)


@pytest.mark.parametrize(
    ("filters", "cause"), [({"min_genes": 200}, "fewer than 200 genes"), ({"min_cells": 41}, "Lower min_cells")]
)
def test_a_filter_that_leaves_nothing_is_named(clean, filters, cause):
    with pytest.raises(InputError, match=cause):
        load(clean, **filters)


def test_a_mitochondrial_filter_without_such_genes_says_so(clean):
    assert any("max_mito has no effect" in note for note in load(clean[:, 9:], max_mito=5).notes)


def test_subsets_and_batches(clean):
    data = load(clean, subset=["type=B", "type=T cell", "donor=a"])
    assert list(data.names) == list(clean.obs.query("type in ['B', 'T cell'] and donor == 'a'").index)
    assert list(load(clean, batch="donor").cells.batch) == [0] * 20 + [1] * 20
    with pytest.raises(InputError, match="Did you mean 'B'"):
        load(clean, subset=["type=b"])


def test_embeddings_need_no_counts(clean):
    points = np.arange(80.0).reshape(40, 2)
    adata = AnnData(obs=clean.obs, obsm={"X_scVI": points})
    request = {"embeddings": ["X_scVI"], "needs_counts": False}
    np.testing.assert_array_equal(load(adata, subset=["donor=a"], **request).cells.embeddings["X_scVI"], points[20:])
    with pytest.raises(InputError, match="filters need raw counts"):
        load(adata, max_mito=0, **request)
    adata.obsm["X_scVI"][5] = np.nan
    with pytest.raises(InputError, match=clean.obs_names[5]):
        load(adata, **request)


def test_given_graphs_are_induced_and_symmetric(clean, tmp_path):
    weights = np.random.default_rng(0).integers(0, 3, (40, 40))
    clean.obsp["wnn"] = sparse.csr_array(weights)
    mmwrite(tmp_path / "wnn.mtx", clean.obsp["wnn"])
    expected = (np.maximum(weights, weights.T) * (1 - np.eye(40)))[20:, 20:]
    keys = ["wnn", str(tmp_path / "wnn.mtx")]
    graphs = load(clean, graphs=keys, subset=["donor=a"]).cells.graphs
    for key in keys:
        np.testing.assert_array_equal(graphs[key].toarray(), expected)
    with pytest.raises(InputError, match="40 x 40, but there are 9 cells"):
        load(clean[:9], graphs=keys[1:])


@pytest.mark.parametrize("form", ["whole", "view", "backed"])
def test_the_anndata_given_is_never_changed(clean, tmp_path, form):
    clean.X = sparse.csr_array(clean.X)[:, ::-1]  # Unsorted indices
    clean.X.data[::5] = 0
    clean.obsm["pca"], clean.obsp["graph"] = np.ones((40, 2)), sparse.csr_array(np.triu(np.ones((40, 40), "f")))
    clean.uns["reader_notes"] = "mine"
    clean.write_h5ad(tmp_path / "before.h5ad", convert_strings_to_categoricals=False)
    source = {"whole": clean, "view": clean[:30], "backed": read_h5ad(tmp_path / "before.h5ad", backed="r")}[form]
    request = {"labels": ["type"], "ignore_labels": ["B"], "markers": "pbmc", "batch": "donor", "partitions": ["donor"]}
    load(source, embeddings=["pca"], graphs=["graph"], **request)
    load(source, min_genes=5, min_cells=20, **request)
    assert source.is_view == (form == "view")
    clean.write_h5ad(tmp_path / "after.h5ad", convert_strings_to_categoricals=False)
    assert (tmp_path / "after.h5ad").read_bytes() == (tmp_path / "before.h5ad").read_bytes()


def test_a_messy_copy_loads_as_the_clean_one(clean, tmp_path):
    table = clean.to_df().T.astype(int).rename(index="{} ".format)
    table["TTTTTTTTTTTTTT-1"] = 0
    table.loc["__no_feature"] = 50
    table.to_csv(tmp_path / "counts.txt.gz", sep="\t", index_label=False, lineterminator="\r\n")
    obs = clean.obs.rename(index=lambda name: name.replace("-", "."))
    pd.concat([obs[::-1], obs[:3]]).to_csv(tmp_path / "cells.csv", sep=";", encoding="cp1252")
    pd.DataFrame({"Cell type": ["T", "", "B"], "Gene": ["cd3d", "Cd3e ", "cd79a"]}).to_excel(tmp_path / "m.xlsx")
    labels = f"{tmp_path}/cells.csv:type"
    messy = load(tmp_path / "counts.txt.gz", labels=[labels], batch="donor", markers=tmp_path / "m.xlsx")
    tidy = load(clean, labels=["type"], batch="donor", markers={"T": ["CD3D", "CD3E"], "B": ["CD79A"]})

    def contents(data):
        cells, markers = data.cells, data.markers
        matrices = cells.counts.toarray(), cells.genes, cells.batch, markers.membership, markers.expression
        return list(data.names), list(data.labels["type"]), markers.types, [each.tolist() for each in matrices]

    assert contents(messy) == contents(tidy)


def test_the_embedded_set_brings_labels_markers_and_their_origin():
    data = load("pbmc700")
    assert data.cells.counts.shape == (700, 765)
    assert len(data.labels["bulk_labels"].categories) == 10
    assert "CD79A" in data.markers.genes
    assert any(note.startswith("Origin of the labels") for note in data.notes)
