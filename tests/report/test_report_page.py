import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

import scnetbench as snb
from scnetbench.cli import app
from scnetbench.report import gallery, page, refresh

ONE_PIPELINE = {
    "networks": [{"n_pcs": 5, "n_neighbors": 8}],
    "methods": {"leiden": {"resolution": [1, 3]}},
    "robustness": {"subsamples": 3},
}
FIGURES = set(snb.pl.__all__) - {"NothingToDraw", "method_color"}


def html_of(results):
    return (results.folder / "report.html").read_text("utf-8")


def figures_of(results):
    assert "could not be drawn" not in html_of(results)
    return set(re.findall(r'data-name="(\w+)"', html_of(results)))


@pytest.fixture
def copied(labelled, tmp_path):
    return shutil.copytree(labelled.folder, tmp_path / "copy")


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(gallery.Gallery, "_draw", lambda *arguments, **options: [])


def test_a_run_ends_with_every_figure_that_applies(labelled, two_sets):
    assert figures_of(labelled) == FIGURES - {"datasets"}
    assert "datasets" in figures_of(two_sets)
    assert "picked with the labels" in html_of(two_sets)
    assert "chooseR" not in html_of(two_sets)


def test_no_labels_then_reruns_and_saved_figures(cells, tmp_path):
    def run(**options):
        return snb.run(cells, grid=ONE_PIPELINE, out=tmp_path, jobs=1, verbose=False, **options)

    path = tmp_path / "report.html"
    results = run(report=False)
    assert not path.exists()
    forms = ["--format", "png", "--format", "pdf", "--format", "svg"]
    assert CliRunner().invoke(app, ["report", str(tmp_path), *forms]).exit_code == 0
    assert {"silhouettes", "cells", "coclustering", "tree"} <= figures_of(results)
    assert not {"dice", "markers", "type_recovery"} & figures_of(results)
    for form, start in {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}.items():
        files = list(tmp_path.glob(f"figures/*.{form}"))
        assert {file.stem.rpartition("-")[2] for file in files} == figures_of(results)
        assert all(file.read_bytes().startswith(start) for file in files)

    written = path.stat().st_mtime_ns
    run()
    assert path.stat().st_mtime_ns == written
    assert "dice" in figures_of(run(labels="type"))


def test_an_unfinished_job(copied, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_LEADERS", 2)
    for table, heading in (("robustness", "The leading pipeline so far"), ("levels", "No pipeline is ranked yet")):
        with closing(sqlite3.connect(copied / "store.sqlite")) as sql, sql:
            sql.execute(f"DELETE FROM {table}")
        assert CliRunner().invoke(app, ["report", str(copied)]).exit_code == 0
        html = html_of(snb.load(copied))
        assert heading in html
        assert "not finished" in html


def test_several_data_sets_with_nothing_finished(two_sets, tmp_path):
    folder = shutil.copytree(two_sets.folder, tmp_path / "copy")
    with closing(sqlite3.connect(folder / "store.sqlite")) as sql, sql:
        sql.execute("DELETE FROM levels")
    assert page.write_report(snb.load(folder), folder / "report.html") == []
    assert "0 of 4 runs are done" in html_of(snb.load(folder))


def test_a_failing_figure_costs_only_itself(two_sets, tmp_path, monkeypatch, capsys):
    def granularity(results, **options):
        raise ZeroDivisionError("<oops>")

    monkeypatch.setattr(snb.pl, "granularity", granularity)
    monkeypatch.setattr(page, "MOST_BOARDS_DRAWN", 1)
    assert len(page.write_report(two_sets, tmp_path / "report.html")) == 1
    html = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;oops&gt;" in html
    assert "<oops>" in capsys.readouterr().err
    assert 'data-name="method_scores"' in html
    assert refresh.stamp_of(two_sets) not in html  # So the next run tries again.


def test_a_failing_report_does_not_cost_the_results(cells, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(page, "write_report", lambda *arguments: 1 / 0)
    results = snb.run(cells, grid=ONE_PIPELINE, out=tmp_path, jobs=1, verbose=False)
    assert results.runs["chosen"].sum() == 1
    assert (tmp_path / "ranking.csv").exists()
    assert "could not be written" in capsys.readouterr().err


def test_a_long_ranking_is_cut_and_says_so(copied, monkeypatch, no_figures):
    monkeypatch.setattr(page, "MOST_ROWS", 3)
    results = snb.load(copied)
    page.write_report(results, copied / "report.html")
    assert "the first 3 of 10" in html_of(results)
    assert results.ranking()["run"][7] not in html_of(results)


def test_any_run_can_be_added(copied, no_figures):
    results = snb.load(copied)
    run = results.runs.query("status == 'ok' and not chosen")["run"].iloc[0]
    assert CliRunner().invoke(app, ["report", str(copied), "--run", run[:8]]).exit_code == 0
    assert f'data-run="{run}"' in html_of(results)
    assert isinstance(CliRunner().invoke(app, ["report", str(copied), "--run", "xyz"]).exception, snb.InputError)


def test_a_notebook_shows_the_ranking_as_text(labelled):
    html = labelled._repr_html_()
    assert f"{labelled.ranking()['ari_chosen'][0]:.3f}" in html
    assert "given:&lt;/script&gt;&lt;i&gt;" in html
    assert "<i>" not in html
