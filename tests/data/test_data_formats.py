import shutil
import tracemalloc

import h5py
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse

from scnetbench import InputError, read_source
from scnetbench.data import matrices
from scnetbench.data.dataset import Request
from scnetbench.data.load import load_dataset
from scnetbench.data.source import open_source
from scnetbench.datasets import _delimited


def assert_loads_as(source, adata):
    data = load_dataset(source, Request())
    assert list(data.names) == list(adata.obs_names)
    assert list(data.cells.genes) == list(adata.var_names)
    np.testing.assert_array_equal(data.cells.counts.toarray(), adata.X)


def write_h5(adata, path, genomes):
    counts = sparse.csr_array(adata.X)
    with h5py.File(path, "w") as file:
        group = file.create_group("matrix")
        group.update(data=counts.data.astype(int), indices=counts.indices, indptr=counts.indptr)
        group["barcodes"] = np.array(adata.obs_names, "S")
        group["features/name"] = np.array(adata.var_names, "S")
        group["features/genome"] = np.array(genomes, "S")


def write_loom(adata, path):
    with h5py.File(path, "w") as file:
        file.create_dataset("matrix", data=adata.X.T, chunks=(4, adata.n_obs))
        file["row_attrs/Gene"] = np.array(adata.var_names, "S")
        file["col_attrs/CellID"] = np.array(adata.obs_names, "S")
        for name, column in adata.obs.items():
            file[f"col_attrs/{name}"] = np.array([text.encode("ascii", "xmlcharrefreplace") for text in column])


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("10x_v2_mtx", (12, 343)),
        ("10x_v3_mtx", (1107, 507)),
        ("10x_h5/v2_filtered_gene_bc_matrices_h5.h5", (12, 343)),
        ("10x_h5/v2_multiple_genomes.h5:hg19_chr21", (12, 343)),
        ("10x_h5/v3_filtered_feature_bc_matrix.h5", (1107, 507)),
        ("10x_h5/v3_antibody_GSE164378_RNA_ADT_3P_P1_subsetted.h5", (200, 50)),
        ("10x_h5/v3_multiome_pbmc_granulocyte_ff_bc_ex.h5", (10, 10)),
        ("10x_tar/v3_antibody_pbmc_10k_protein_v3_filtered_feature_bc_matrix.tar.gz", (1024, 100)),
        ("h5ad_old/anndata_v0.7.0_synthetic.h5ad", (30, 20)),
        ("loom/mouseBrain_toy.loom", (200, 862)),
    ],
)
def test_published_samples_have_their_shapes(public_data, name, shape):
    path = public_data / "formats" / name
    assert (read_source(path).n_obs, len(load_dataset(path, Request()).cells.genes)) == shape


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("10x_h5/v2_multiple_genomes.h5", "several genomes: another_genome, hg19_chr21"),
        ("h5ad_old/anndata_v0.5.0_pbmc68k_reduced.h5ad", "X holds negative values.*raw holds logged"),
        ("pbmc68k", "no matrix.mtx"),
        ("tables/darmanis_ann.csv", "not a table of counts"),
        ("tables/sc_dropseq.metadata.csv.gz", "look like annotations"),
    ],
)
def test_published_samples_without_counts_are_refused(public_data, name, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(public_data / "formats" / name, Request())


@pytest.mark.parametrize(
    ("counts", "labels", "n_cells"),
    [
        ("sc_dropseq.count.csv.gz", "sc_dropseq.metadata.csv.gz:cell_line_demuxlet", 225),
        ("darmanis_data.csv.gz", "darmanis_ann.csv", 420),
    ],
)
def test_published_tables_equal_what_pandas_reads(public_data, counts, labels, n_cells):
    folder = public_data / "formats" / "tables"
    data = load_dataset(folder / counts, Request(labels=[folder / labels]))
    expected = pd.read_csv(folder / counts, index_col=0)
    np.testing.assert_array_equal(data.cells.counts.toarray(), expected.T)
    assert list(data.cells.genes) == list(expected.index.str.strip())
    assert next(iter(data.labels.values())).notna().sum() == n_cells


@pytest.mark.filterwarnings("ignore")
def test_10x_samples_equal_what_scanpy_reads(public_data):
    import scanpy

    expected = scanpy.read_10x_h5(public_data / "formats/10x_h5/v3_filtered_feature_bc_matrix.h5")
    expected.X = expected.X.toarray()
    for name in ("10x_v3_mtx", "10x_h5/v3_filtered_feature_bc_matrix.h5"):
        assert_loads_as(public_data / "formats" / name, expected)


@pytest.mark.parametrize(("old", "prefix"), [(True, ""), (False, ""), (False, "GSM1_"), (True, "a.b_")])
def test_nested_10x_folder(clean, write_10x, tmp_path, old, prefix):
    folder = write_10x(clean, tmp_path / "outs" / "hg19", prefix, old)
    (folder / "._matrix.mtx").write_bytes(b"\0")
    assert_loads_as(tmp_path, clean)
    assert_loads_as(next(folder.glob(f"{prefix}matrix*")), clean)


@pytest.mark.parametrize("form", ["zip", "tar", "gztar"])
def test_10x_archive(clean, write_10x, tmp_path, form):
    write_10x(clean, tmp_path / "in" / "filtered")
    assert_loads_as(shutil.make_archive(tmp_path / "sample", form, tmp_path / "in"), clean)


def test_several_matrices_need_a_choice(clean, write_10x, tmp_path):
    write_10x(clean, tmp_path / "raw_matrix")
    write_10x(clean[:9], tmp_path / "filtered_matrix")
    with pytest.raises(InputError, match=r"several matrices: filtered_matrix/matrix\.mtx, raw_matrix"):
        read_source(tmp_path)
    with pytest.raises(InputError, match="has no 'other'"):
        read_source(f"{tmp_path}:other")
    assert_loads_as(open_source(f"{tmp_path}:filtered").address, clean[:9])


def test_several_genomes_in_one_matrix_need_a_choice(clean, tmp_path):
    write_h5(clean, tmp_path / "mix.h5", ["mm10"] * 4 + ["GRCh38"] * 8)
    with pytest.raises(InputError, match="several genomes: GRCh38, mm10"):
        read_source(tmp_path / "mix.h5")
    assert_loads_as(f"{tmp_path}/mix.h5:GRCh38", clean[:, 4:])
    assert_loads_as(f"{tmp_path}/mix.h5:all", clean)


def test_10x_lists_must_fit_the_matrix(clean, write_10x, tmp_path):
    barcodes = write_10x(clean, tmp_path, old=True) / "barcodes.tsv"
    barcodes.write_text("barcode\n" + barcodes.read_text())
    with pytest.raises(InputError, match="12 x 40, but 12 features and 41 barcodes"):
        read_source(tmp_path)
    barcodes.unlink()
    with pytest.raises(InputError, match=r"no barcodes\.tsv"):
        read_source(tmp_path)


def test_antibodies_and_peaks_go_and_repeated_symbols_stay_apart(clean, write_10x, tmp_path):
    clean.var["feature_types"] = ["Antibody Capture", "Peaks"] + ["Gene Expression"] * 10
    clean.var_names = [*clean.var_names[:-1], "ACTB"]
    data = load_dataset(write_10x(clean, tmp_path), Request())
    np.testing.assert_array_equal(data.cells.counts.toarray(), clean.X[:, 2:])
    assert list(data.cells.genes[-2:]) == ["ACTB", "ACTB-1"]
    assert "Left out 2 features other than genes: CD3D, CD3E." in data.notes


def test_loom(clean, tmp_path, monkeypatch):
    monkeypatch.setattr(matrices, "BLOCK_VALUES", 200)
    write_loom(clean, tmp_path / "a.loom")
    assert_loads_as(tmp_path / "a.loom", clean)
    assert list(read_source(tmp_path / "a.loom").obs["type"]) == list(clean.obs["type"])


@pytest.mark.parametrize("name", ["a.h5ad", "a.loom", "a.h5", "a.csv.gz", "a.tar.gz", "matrix.mtx", "matrix.mtx.gz"])
def test_a_file_cut_short_is_refused(clean, write_10x, tmp_path, name):
    clean.write_h5ad(tmp_path / "a.h5ad")
    clean.to_df().to_csv(tmp_path / "a.csv.gz")
    write_loom(clean, tmp_path / "a.loom")
    write_h5(clean, tmp_path / "a.h5", ["hg19"] * 12)
    write_10x(clean, tmp_path, old=name == "matrix.mtx")
    shutil.make_archive(tmp_path / "a", "gztar", write_10x(clean, tmp_path / "in"))
    path = tmp_path / name
    read_source(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"Cannot read .*{name}"):
        read_source(path)


@pytest.mark.parametrize("name", ["a.csv", "a.loom", "a.h5ad"])
def test_dense_formats_are_never_dense_in_memory(tmp_path, monkeypatch, name):
    monkeypatch.setattr(matrices, "BLOCK_VALUES", 2**14)
    monkeypatch.setattr(_delimited, "BLOCK_VALUES", 2**14)
    counts = np.eye(2000, dtype=np.float32)
    adata = AnnData(counts, {"obs_names": [f"cell{at}" for at in range(2000)]})
    path = tmp_path / name
    if name == "a.csv":
        adata.to_df().astype(int).to_csv(path)
    elif name == "a.loom":
        write_loom(adata, path)
    else:
        adata.write_h5ad(path)
    read_source(path)  # Imports are not to be counted.
    tracemalloc.start()
    data = load_dataset(path, Request())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data.cells.counts.nnz == 2000
    assert peak < counts.nbytes / 2


@pytest.mark.parametrize(
    ("name", "cause"), [("a.RDS", r'readRDS\(".*a.RDS"\)'), ("a.pdf", "Known endings"), ("a.h5ad:x", "read whole")]
)
def test_files_that_are_not_read(tmp_path, name, cause):
    (tmp_path / name.partition(":")[0]).touch()
    with pytest.raises(InputError, match=cause):
        read_source(tmp_path / name)


def test_a_mistyped_name_gets_the_right_one():
    with pytest.raises(InputError, match="Did you mean 'pbmc700'"):
        read_source("pbmc70")
