import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from scnetbench import InputError, read_source
from scnetbench.datasets import _delimited

TABLE = "gene,cell1,cell2,cell3\nACTB,1,0,2\nNA,0,3,0\nLYZ,4,0,5\n"


def read(tmp_path, text, choice=""):
    (tmp_path / "a.csv").write_bytes(text.encode())
    return read_source(f"{tmp_path}/a.csv{choice}")


@given(
    quarters=arrays(int, array_shapes(min_dims=2, max_dims=2, min_side=3, max_side=25), elements=st.integers(0, 9000)),
    genes_in_rows=st.booleans(),
    sep=st.sampled_from(",\t; "),
    corner=st.sampled_from([False, "", "id"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from([".csv", ".txt.gz"]),
    block=st.integers(1, 200),
)
def test_any_written_table_reads_back(
    tmp_path_factory, quarters, genes_in_rows, sep, corner, quoting, encoding, ending, block
):
    quarters[0, 0] = 1
    genes = ["Gène, 1", *(f"ZNF{at}" for at in range(1, quarters.shape[1]))]
    table = pd.DataFrame(quarters / 4, [f"cell{at}" for at in range(len(quarters))], genes)
    path = tmp_path_factory.mktemp("table") / f"a{ending}"
    written = table.T if genes_in_rows else table
    decimal = "," if sep == ";" else "."
    written.to_csv(path, sep=sep, decimal=decimal, index_label=corner, quoting=quoting, encoding=encoding)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_delimited, "BLOCK_VALUES", block)
        pd.testing.assert_frame_equal(read_source(path).to_df(), table, check_dtype=False)


@pytest.mark.parametrize(
    "text",
    [
        "Counts of run 3\n\n" + TABLE,
        "# made by a tool\n" + TABLE + "# end\n,,,\n",
        TABLE.replace("\n", ",\r\n"),
        TABLE.replace(",", " , "),
        TABLE.replace("LYZ", "gene,cell1,cell2,cell3\nLYZ"),
        TABLE + "Total,5,3,7\n",
        ",gene,cell1,cell2,cell3\n0,ACTB,1,0,2\n1,NA,0,3,0\n2,LYZ,4,0,5\n",
        "Geneid,Chr,Length,cell1,cell2,cell3\nACTB,7,900,1,0,2\nNA,X,80,0,3,0\nLYZ,12,70,4,0,5\n",
        "cell,ACTB,NA,LYZ,cluster\ncell1,1,0,4,1\ncell2,0,3,0,2\ncell3,2,0,5,1\n",
    ],
)
def test_untidy_tables(tmp_path, text):
    table = read(tmp_path, text).to_df()
    assert table.to_dict("list") == {"ACTB": [1, 0, 2], "NA": [0, 3, 0], "LYZ": [4, 0, 5]}
    assert list(table.index) == ["cell1", "cell2", "cell3"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TABLE.replace("0,3", "NaN,3"), "Line 3 .* 'NaN' under 'cell1'"),
        (TABLE.replace("0,3", ",3"), "Line 3 .* '' under 'cell1'"),
        (TABLE[:-3], "Line 4 .* 3 fields, not 4"),
        (TABLE.replace("0,3", "0,0,3"), "Line 3 .* 5 fields, not 4"),
        (TABLE.partition("\n")[2], "no header"),
        (TABLE.replace(",", ";").replace("4", "1.826"), "1.826 could be fractions or thousands"),
        ("", "not a table of counts"),
    ],
)
def test_broken_tables(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_orientation_is_never_guessed_from_the_shape(tmp_path):
    text = ",a,b\nx,1,2\ny,3,4\nz,5,6\n"
    with pytest.raises(InputError, match=r"a\.csv:genes or .*a\.csv:cells"):
        read(tmp_path, text)
    assert list(read(tmp_path, text, ":genes").obs_names) == ["a", "b"]
    assert list(read(tmp_path, text, ":cells").obs_names) == ["x", "y", "z"]


def test_a_first_column_of_counts_is_not_taken_for_names(tmp_path):
    assert read(tmp_path, "ACTB,LYZ\n1,2\n3,4\n").X.toarray().tolist() == [[1, 2], [3, 4]]


def test_a_wide_table_with_spaces_in_its_names(tmp_path):
    cells = [f"cell{at}" for at in range(20_000)]
    table = pd.DataFrame(np.arange(60_000).reshape(3, -1), ["ACTB ", "LYZ ", "CD4 "], cells)
    assert (read(tmp_path, table.to_csv()).X.toarray() == table.T.to_numpy()).all()
