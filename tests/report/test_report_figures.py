import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.collections import PathCollection
from matplotlib.colors import to_hex
from scipy import sparse
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

import scnetbench as snb
from scnetbench.data.cells import Cells
from scnetbench.pl.choice import _spread
from scnetbench.pl.layout import layout_of
from scnetbench.pl.style import save
from scnetbench.store import sketch
from scnetbench.store.writer import writing


def dots(axes):
    return [each for each in axes.collections if isinstance(each, PathCollection)]


def row_names(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def test_method_scores_shows_every_pipeline_in_its_row_and_colour(labelled):
    chosen, best = snb.pl.method_scores(labelled).axes
    ranking = labelled.ranking()
    for axes, column in ((chosen, "ari_chosen"), (best, "ari_best")):
        drawn = dict(zip(row_names(chosen), dots(axes), strict=True))
        for method in ("leiden", "infomap"):
            for kind in ("weighted", "unweighted"):
                own = ranking[(ranking["method"] == method) & (ranking["weighted"] == (kind == "weighted"))]
                shown = drawn[f"{method} {kind} (2)"]
                assert sorted(shown.get_offsets()[:, 0]) == sorted(own[column])
                assert to_hex(shown.get_edgecolor()[0]) == snb.pl.method_color(method)


def test_ingredients_fill_the_columns_of_the_pipelines_that_use_them(labelled):
    matrix = snb.pl.ingredients(labelled).axes[1]
    filled = dict(zip(row_names(matrix), matrix.images[0].get_array().min(axis=2) < 0.9, strict=True))
    ranking = labelled.ranking().dropna(subset="ari_chosen")
    assert list(filled["transform = log1p"]) == list(ranking["transform"] == "log1p")
    assert list(filled["leiden"]) == list(ranking["method"] == "leiden")


def test_silhouettes_mark_the_threshold_and_the_choice(labelled):
    leader = labelled.ranking().query("method == 'leiden'").iloc[0]
    runs = labelled.runs[labelled.runs["pipeline"] == leader["pipeline"]].sort_values("resolution")
    [axes] = snb.pl.silhouettes(labelled, leader["run"]).axes
    medians, threshold = axes.lines
    np.testing.assert_array_equal(medians.get_ydata(), runs["robustness"])
    assert threshold.get_ydata()[0] == runs["robustness_low"].max()
    assert axes.patches[0].get_center()[0] == pytest.approx(runs["chosen"].argmax())
    assert len(dots(axes)[0].get_offsets()) == runs.dropna(subset="robustness")["n_clusters"].sum()


def test_dice_matches_a_count_of_shared_cells(labelled, cells):
    axes = snb.pl.dice(labelled).axes[0]
    clusters = labelled.labels().to_numpy()
    for name, row in zip(row_names(axes), axes.images[0].get_array(), strict=True):
        own = (cells.obs["type"] == name).to_numpy()
        expected = [2 * (own & (clusters == c)).sum() / (own.sum() + (clusters == c).sum()) for c in range(len(row))]
        np.testing.assert_allclose(row, expected)


def test_dot_areas_are_the_shares_of_cells_that_express_a_marker(labelled, cells):
    axes = snb.pl.markers(labelled, labels="type").axes[0]
    genes = [label.get_text() for label in axes.get_xticklabels()]
    shares = (cells.to_df()[genes] > 0).groupby(cells.obs["type"], observed=True).mean().loc[row_names(axes)]
    areas = dots(axes)[0].get_sizes()
    np.testing.assert_allclose(areas / areas.max(), shares.to_numpy().ravel() / shares.max(axis=None))


@pytest.mark.parametrize("name", ["dice", "type_recovery", "method_clusters"])
def test_cell_types_stay_text(labelled, cells, name):
    image = io.BytesIO()
    save(getattr(snb.pl, name)(labelled), image, "svg")
    texts = [each.text or "" for each in ElementTree.fromstring(image.getvalue()).findall(".//{*}text")]
    assert all(any(cell_type in text for text in texts) for cell_type in cells.obs["type"].unique())


def test_figures_show_in_a_notebook_and_leave_the_settings_alone(labelled):
    before = dict(matplotlib.rcParams.copy().items()) | {"backend": None}
    figure = snb.pl.markers(labelled)
    figure.savefig(io.BytesIO())  # Outside the style, $\frac$ must still not be parsed.
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert dict(matplotlib.rcParams.copy().items()) | {"backend": None} == before


def test_a_figure_says_what_it_lacks(two_sets):
    with pytest.raises(snb.InputError, match="needs markers"):
        snb.pl.markers(two_sets)
    with pytest.raises(snb.pl.NothingToDraw, match="not subsampled"):
        snb.pl.coclustering(two_sets)
    with pytest.raises(snb.InputError, match="Did you mean 'half'"):
        snb.pl.method_scores(two_sets, dataset="halve")


def test_the_layout_keeps_types_together_and_is_computed_once(labelled, cells, monkeypatch):
    monkeypatch.setattr("scnetbench.pl.layout._tsne", None)
    rows, points, _ = layout_of(labelled, "<i>$x$")
    types = cells.obs["type"].to_numpy()[rows]
    nearest = NearestNeighbors(n_neighbors=1).fit(points).kneighbors()[1][:, 0]
    assert (types == types[nearest]).mean() > 0.9


@pytest.mark.parametrize("source", ["counts", "embedding", "graph"])
def test_the_sketch_is_a_bounded_sample_of_whatever_the_data_hold(cells, tmp_path, monkeypatch, source):
    monkeypatch.setattr(sketch, "MOST_CELLS", 120)
    logged = np.log1p(cells.X)
    graph = sparse.csr_array(kneighbors_graph(logged, 6))
    given = {
        "counts": Cells(200, sparse.csr_array(cells.X)),
        "embedding": Cells(200, embeddings={"X": logged}),
        "graph": Cells(200, graphs={"G": graph + graph.T}),
    }
    with writing(tmp_path) as store:
        filed = sketch.file_sketch(given[source], "identity", store)
        rows, values = store.array(filed["rows"]), store.array(filed["values"])
    types = pd.factorize(cells.obs["type"])[0][rows]
    assert len(set(rows)) == len(values) == 120
    assert (types == types[NearestNeighbors(n_neighbors=1).fit(values).kneighbors()[1][:, 0]]).mean() > 0.8


@given(st.lists(st.tuples(st.integers(0, 5), st.floats(1e-4, 1)), min_size=1, max_size=30))
def test_tree_nodes_keep_their_order_and_never_coincide(nodes):
    order, sizes = map(np.array, zip(*nodes, strict=True))
    places = _spread(order, sizes)
    assert (np.diff([0, *places[np.argsort(order, kind="stable")], 1]) > 0).all()
