"""PaddleDetection's PP-PicoDet loads as it is published, and is a candidate where it downloads.

picodet_s.npz has the names and shapes in PicoDet-S's state dict, and what PaddleDetection's own
code (commit 666f597) answers for `image()` when it holds `weights_for` those.
"""

import json
import zlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import numpy as np
import paddle
import pytest

from paddleline.errors import UserError
from paddleline.search.choice import Candidate, choose
from paddleline.search.goal import ReportParams
from paddleline.tasks.detection.data.params import Preprocessing
from paddleline.tasks.detection.data.part import CacheInfo
from paddleline.tasks.detection.model.params import TrainParams
from paddleline.tasks.detection.model.published import COCO_CLASSES, PUBLISHED, USUAL
from paddleline.tasks.detection.model.start import starting_model
from paddleline.tasks.detection.params import SearchParams
from paddleline.tasks.detection.recipes import PART as RECIPES

REFERENCE = Path(__file__).with_name("picodet_s.npz")
SHAPE = (64, 96)


def image():
    return np.random.default_rng(0).integers(256, size=(1, *SHAPE, 3), dtype=np.uint8)


def weights_for(shapes):
    """Filters keep their input's scale, so that the outputs vary."""
    weights = {}
    for name, shape in shapes.items():
        noise = np.random.default_rng(zlib.crc32(name.encode())).standard_normal(shape)
        if len(shape) == 4:
            values = noise * np.sqrt(2.6 / np.prod(shape[1:]))
        else:
            values = 0.1 * noise + name.endswith(("weight", "_variance"))
        weights[name] = values.astype(np.float32)
    return weights


def started(classes, **train):
    data = CacheInfo(task="detection", classes=classes, preprocessing=Preprocessing(size=SHAPE))
    return starting_model(TrainParams(**{"model": "pp_picodet"} | train), data)


@pytest.fixture(scope="module")
def reference():
    return np.load(REFERENCE)


@pytest.fixture(scope="module")
def file(reference, tmp_path_factory):
    path = tmp_path_factory.mktemp("site") / "picodet_s_416_coco_lcnet.pdparams"
    weights = weights_for(json.loads(str(reference["shapes"])))
    paddle.save({name: paddle.to_tensor(own) for name, own in weights.items()}, str(path))
    return path


@pytest.fixture
def site(file, tmp_path, monkeypatch):
    monkeypatch.setattr("paddle.utils.download.WEIGHTS_HOME", str(tmp_path))
    handler = partial(SimpleHTTPRequestHandler, directory=file.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("PADDLELINE_PADDLEDETECTION_URL", url)
        yield
        server.shutdown()


def test_it_gives_paddledetections_boxes_and_scores(reference, file):
    outputs = started(COCO_CLASSES, weights=file).run_network(image())
    assert reference["scores"].std(axis=1).mean() > 0.01
    assert outputs["candidate_scores"] == pytest.approx(reference["scores"], abs=1e-4)
    assert outputs["candidate_boxes"] == pytest.approx(reference["boxes"], abs=0.02)


def test_the_download_keeps_cocos_classes_by_name_and_starts_others_as_rare(reference, site):
    model = started(["Dog", "shark", "traffic light"])
    (scores,) = model.run_network(image())["candidate_scores"]
    assert scores[:, [0, 2]] == pytest.approx(reference["scores"][0][:, [16, 9]], abs=1e-4)
    assert scores[:, 1].max() < 0.1
    assert model.info.pretrained.startswith("picodet_s_416_coco_lcnet.pdparams@")
    assert all(".logits." in layer for layer in model.heads), "the rest learns gently"


def test_the_weights_of_another_size_are_refused(file):
    with pytest.raises(UserError, match="does not fit pp_picodet-PPLCNet_x1_5"):
        started(["dog"], model="pp_picodet-PPLCNet_x1_5", weights=file)


def test_it_is_a_candidate_only_where_its_weights_can_be_reached(request):
    assert PUBLISHED.keys().isdisjoint(RECIPES.candidates({})["search.networks"])
    request.getfixturevalue("site")
    settings = RECIPES.candidates({})
    assert PUBLISHED.keys() <= set(settings["search.networks"])
    assert "rival-int8" in settings["branches.export"]


@pytest.mark.parametrize(
    ("score", "finalists"), [(0.1, ["convnext_tiny", USUAL]), (0.9, [USUAL, "convnext_tiny"])]
)
def test_it_is_trained_beside_the_light_detector_whatever_its_frozen_score(score, finalists):
    scores = {"convnext_tiny": 0.6, "efficientnet_b0": 0.5, USUAL: score}
    scores["pp_picodet-PPLCNet_x0_35"] = score - 0.05
    candidates = [Candidate(name, 320, "fp32", 9, 9, own, own, 1) for name, own in scores.items()]
    search = {"variants": ["base"], "sizes": [320]}
    params = SearchParams(networks=list(scores), finalists=["rival"], **search)
    plans, _ = choose(candidates, params, ReportParams(), 10)
    assert [plan.network for plan in plans.values()] == finalists
