"""Named data sets, fetched from a loopback server that holds small files of the published layouts."""

import gzip
import hashlib
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas as pd
import pytest

from scnetbench import InputError
from scnetbench.data.dataset import Request
from scnetbench.data.load import load_dataset
from scnetbench.datasets import pbmc, spinal_cord
from scnetbench.datasets._download import Download, fetch

WHOLE = gzip.compress(bytes(range(256)) * 9)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        body, length = self.server.files.get(self.path, (b"", None))
        self.send_response(200 if body else 404)
        if length:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.requests = {}, 0

    def offer(self, name, body, length=None, checked=None):
        self.files[f"/{name}"] = body, length
        return Download(f"http://127.0.0.1:{self.server_port}/{name}", checked and hashlib.sha256(checked).hexdigest())


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """Stands in for every published address."""
    monkeypatch.setenv("SCNETBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server() as running:
        for module in (pbmc, spinal_cord):
            for name, value in list(vars(module).items()):
                if isinstance(value, Download):
                    monkeypatch.setattr(module, name, running.offer(value.path.name, b""))
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def archive(folder):
    return Path(shutil.make_archive(folder, "gztar", folder)).read_bytes()


def test_the_68k_sets_share_one_download(server, clean, write_10x, tmp_path, monkeypatch):
    types = [pbmc.DISTINCT_TYPES[0]] * 4 + [pbmc.SIMILAR_TYPES[0]] * 20 + ["CD4+/CD25 T Reg"] * 10 + ["Dendritic"] * 6
    labels = pd.DataFrame({"TSNE.1": 0.5, "barcodes": clean.obs_names, "celltype": types})[::-1]
    write_10x(clean, tmp_path / "in/filtered_matrices_mex/hg19", old=True)
    server.offer(pbmc.COUNTS_68K.path.name, archive(tmp_path / "in"))
    body = labels.to_csv(sep="\t", index=False).encode()
    monkeypatch.setattr(pbmc, "LABELS_68K", server.offer("labels.tsv", body, checked=body))
    monkeypatch.setattr(pbmc, "CHALLENGING_CELLS", 9)

    whole, simple, drawn, again = (
        load_dataset(f"pbmc68k{ending}", Request()) for ending in ("", "-simple", "-challenging", "-challenging")
    )
    assert list(whole.labels["cell_type"]) == types
    assert (whole.cells.counts.toarray() == clean.X).all()
    assert any("Origin of the labels: Zheng" in note for note in whole.notes)
    assert list(simple.labels["cell_type"]) == types[:4] + types[24:34]
    assert list(drawn.labels["cell_type"]) == types[4:10] + types[24:27]
    assert list(drawn.names) == list(again.names)
    assert server.requests == 2


def test_pbmc10k(server, clean, write_10x, tmp_path):
    write_10x(clean, tmp_path / "in/filtered_feature_bc_matrix")
    server.offer(pbmc.COUNTS_10K.path.name, archive(tmp_path / "in"))
    data = load_dataset("pbmc10k", Request())
    assert (data.cells.counts.shape, data.labels) == ((40, 12), {})


@pytest.mark.parametrize("second_header", ["", "TYPE\tgroup\n"])
def test_spinal_cord(server, second_header):
    counts = "Gene\ta\tb\tc\td\nActb\t1\t2\t3\t4\nNA\t0\t5\t0\t6\n"
    labels = f"sample_cellbarcode\tcell.type\n{second_header}d\tDE-1\nb\tdiscarded\na\tOligo\n"
    server.offer(spinal_cord.COUNTS.path.name, gzip.compress(counts.encode()))
    server.offer(spinal_cord.LABELS.path.name, gzip.compress(labels.encode()))
    data = load_dataset("spinal-cord", Request())
    assert list(data.labels["cell_type"]) == ["Oligo", "DE-1"]
    assert (list(data.cells.genes), data.cells.counts.toarray().tolist()) == (["Actb", "NA"], [[1, 0], [4, 6]])
    assert list(load_dataset("spinal-cord", Request(subset=["class=neuron"])).names) == ["d"]


@pytest.mark.parametrize("checked", [None, WHOLE], ids=["no checksum", "checksum"])
@pytest.mark.parametrize(
    ("body", "length"),
    [(b"", None), (WHOLE[:99], len(WHOLE)), (WHOLE[:99], None), (WHOLE[:99] + b"?" + WHOLE[100:], None), (b"<p>", 3)],
    ids=["absent", "cut", "cut unannounced", "corrupt", "web page"],
)
def test_a_bad_download_is_never_kept(server, body, length, checked):
    download = server.offer("a.gz", body, length, checked)
    with pytest.raises(InputError, match=f"{download.url}\n.* in {download.path.parent}"):
        fetch(download)
    assert not list(download.path.parent.iterdir())
    server.offer("a.gz", WHOLE)
    assert fetch(download)[0].read_bytes() == WHOLE


@pytest.mark.parametrize("sha256", [None, hashlib.sha256(WHOLE).hexdigest()])
def test_with_no_network_files_can_be_put_in_place(sha256):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        first, second = (Download(f"http://127.0.0.1:{deaf.getsockname()[1]}/{name}.gz", sha256) for name in "ab")
        with pytest.raises(InputError, match=f"{first.url}\n  {second.url}\n"):
            fetch(first, second)
        first.path.write_bytes(WHOLE[:99])
        with pytest.raises(InputError, match="damaged"):
            fetch(first)
        first.path.write_bytes(WHOLE)
        assert fetch(first) == [first.path]
