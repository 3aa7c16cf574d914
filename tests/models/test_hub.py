"""Pretrained weights are pinned, so a change upstream changes no result."""

import hashlib
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from networks import random_model
from safetensors.numpy import save
from samples import run

from paddleline.tasks.classification.data.part import CacheInfo
from paddleline.tasks.classification.model.params import TrainParams
from paddleline.tasks.classification.model.start import starting_model
from paddleline.vision.images.params import Preprocessing

FIRST, SECOND = "a" * 40, "b" * 40
DOWNLOAD = """
import sys
from paddleline.vision.backbones.weight_files import download_weights
weights = download_weights("ResNet8", sys.argv[1], False).tensors
print(sum(float(own.sum()) for own in weights.values()))
"""


@pytest.fixture
def hub():
    """A hub with one repository, whose `main` a test can move."""
    weights = {FIRST: random_model(seed=0).weights(), SECOND: random_model(seed=1).weights()}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            *_, revision, name = self.path.split("/")
            commit = server.main if revision == "main" else revision
            data = b'{"pretrained_cfg": {}}' if name == "config.json" else save(weights[commit])
            self.send_response(200)
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.main = FIRST
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_workspace_keeps_the_revision_that_it_first_got(hub, tmp_path):
    def downloaded(name, cache):
        where = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": tmp_path / cache}
        where["DVC_STAGE"] = "train"
        return run(sys.executable, "-c", DOWNLOAD, name, cwd=tmp_path, **where).stdout

    first = downloaded("own/net", "one")
    hub.main = SECOND
    assert downloaded("own/net", "another") == first
    assert (tmp_path / "pretrained.lock").read_text() == f"own/net {FIRST}\n"
    assert downloaded(f"own/net@{SECOND}", "another") != first


def test_a_model_records_the_revision_that_it_started_from():
    data = CacheInfo(
        task="classification", classes=["a", "b"], preprocessing=Preprocessing(size=32)
    )
    info = starting_model(TrainParams(model="mobilenetv3_small_100"), data).info
    revision = "76b303ec28c466e9df37f4745dfb7aef20ab87ae"
    assert info.model_dump().get("pretrained") == f"timm/mobilenetv3_small_100.lamb_in1k@{revision}"
