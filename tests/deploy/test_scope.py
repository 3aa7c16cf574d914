"""A classifier is unsure of what is unlike its training samples."""

import json

import numpy as np
import pytest
import sentences
from learners import trained
from samples import relative_error, write
from sklearn.kernel_ridge import KernelRidge

import paddleline
from paddleline.classifiers.distance import MOST_SAMPLES, RIDGE, SHARPNESS, Distance, kept_rows
from paddleline.classifiers.scope import _append
from paddleline.config.section import NO_INPUT
from paddleline.data.tensors import TensorSpec
from paddleline.deploy.params import ScopedExportParams
from paddleline.deploy.runtimes import present_runtimes
from paddleline.errors import UserError
from paddleline.models.cpu_runtimes import open_graph
from paddleline.models.graph_builder import Graph
from paddleline.models.lineage import Step, write_lineage
from paddleline.models.storage import save_model
from paddleline.tasks.text.model.params import TrainParams
from paddleline.tasks.text.model.part import PART
from paddleline.workspace.template import default_params_with
from stages import export

pytestmark = pytest.mark.xdist_group("scope")

STEP = Step(stage="test", params="", code="")
WISHES = "I want to", "How do I", "Please help me", "Can you"
STRANGE = [
    f"{wish} {act}" for wish in WISHES for act in ("close my account", "fix a printer", "learn C")
]
USUAL = [text for text, _ in sentences.topical(800)[500:]]
NEAR = [f"{text} mouldy" for text, topic in sentences.topical(700)[500:] if topic == "food"]


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scope")
    table, splits = sentences.topic_table(folder, 500), {"val_share": 0.45, "test_share": 0}
    data = sentences.cached_texts("text", table, folder / "cache", splits=splits)
    params = TrainParams(model="minilm-l3", epochs=0)
    model = trained(data, params)
    save_model(model, folder / "model")
    write_lineage(STEP, "", None, folder / "model")
    return folder, data, model, params


def exported(texts, out, **settings):
    folder, data, _, _ = texts
    params = ScopedExportParams(unsure=0.1, runtime="onnxruntime", **settings)
    export.run(params, folder / "model", data.folder, NO_INPUT, out, STEP)
    return paddleline.load(out)


def unsure_share(predictor, samples):
    return np.mean([answer["unsure"] for answer in predictor.predict(samples)])


@pytest.mark.slow
def test_strange_texts_are_unsure_and_most_usual_ones_are_not(texts, tmp_path):
    _, data, model, params = texts
    predictor = exported(texts, tmp_path)
    assert unsure_share(predictor, USUAL) < 0.2
    assert unsure_share(predictor, STRANGE) > 0.9
    assert unsure_share(predictor, list(map(data.val.text, range(len(data.val))))) <= 0.1

    inside, of_val = (
        PART.features(model, s, range(len(s)), params) for s in (data.train, data.val)
    )
    expected = Distance.to(inside, data.train.labels)(of_val)
    given = predictor.outputs(map(data.val.file, range(len(data.val))))["distance"]
    assert np.abs(given - expected).max() < 0.01 < expected.std()

    assert "paddle" not in present_runtimes(predictor.bundle)
    with pytest.raises(UserError, match="`unsure`, which the runtime paddle cannot"):
        paddleline.load(tmp_path, runtime="paddle")
    other = paddleline.load(tmp_path, runtime="openvino").outputs(STRANGE)["distance"]
    assert relative_error(other, predictor.outputs(STRANGE)["distance"]) < 1e-3


@pytest.mark.slow
def test_examples_of_what_is_out_of_scope_put_their_kind_farther_away(texts, tmp_path):
    rows = "".join(f"{number},{text}\n" for number, text in enumerate(NEAR[::2]))
    examples = write(tmp_path / "other topics.csv", f"id,text\n{rows}")
    plain = exported(texts, tmp_path / "plain")
    taught = exported(texts, tmp_path / "taught", out_of_scope=examples)
    before, after = (own.outputs(NEAR[1::2])["distance"] for own in (plain, taught))
    assert np.median(after - before) > 0.1
    assert unsure_share(taught, USUAL) < 0.2
    scope = json.loads((tmp_path / "taught/bundle.json").read_text())["model"]["scope"]
    assert len(scope["outsiders"]) == len(NEAR[::2])


def test_the_distance_is_that_of_kernel_ridge_and_each_outsiders_is_without_itself():
    random = np.random.default_rng(0)
    labels = np.arange(40) % 4 * 2
    inside = random.normal(size=(8, 6))[labels] + random.normal(size=(40, 6)) / 2
    outside, others = random.normal(size=(2, 9, 6))
    distance = Distance.to(inside, labels[:, None], outside)

    def expected(outsiders, asked):
        targets = np.vstack([np.eye(4)[labels // 2], np.zeros((len(outsiders), 4))])
        ridge = KernelRidge(RIDGE, kernel="rbf", gamma=SHARPNESS / 2)
        ridge.fit(distance.whitening(np.vstack([inside, outsiders])), targets)
        return 1 - ridge.predict(distance.whitening(asked)).max(1)

    assert relative_error(distance(others)[:, 0], expected(outside, others)) < 1e-6
    left_out = [expected(np.delete(outside, row, 0), outside)[row] for row in range(9)]
    assert relative_error(distance.of_outsiders, np.array(left_out)) < 1e-6


def test_a_rare_class_keeps_all_its_samples_among_many():
    labels = np.array([0] * 5000 + [1] * 7)[:, None]
    assert np.bincount(labels[kept_rows(labels), 0]).tolist() == [MOST_SAMPLES - 7, 7]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"prepare.task": "detection"}, "only for classes of images and of texts"),
        ({"export.formats": ["ncnn"]}, "ncnn cannot tell"),
    ],
)
def test_what_cannot_be_unsure_is_refused_before_training(settings, cause):
    with pytest.raises(UserError, match=cause):
        default_params_with({"export.unsure": 0.1} | settings)


def test_openvino_gives_the_distance_on_several_streams(tmp_path):
    """The fault that this guards against showed in about half of all loads, for large matrices."""
    random = np.random.default_rng(0)
    features, labels = random.random((1000, 960), np.float32), random.integers(5, size=(1000, 1))
    graph = Graph()
    model = graph.model({"own": graph.input("given", np.float32, [-1, 960])}, {"own": [-1, 960]})
    distance = Distance.to(features, labels)
    _append(distance, "own", model)
    file = write(tmp_path / "model.onnx", model.SerializeToString())
    for _ in range(12):
        specs = {"given": TensorSpec((960,), "float32")}
        runner = open_graph("openvino", file, specs, ("own", "distance"), callers=2)
        ours = runner.run({"given": features[:4]})["distance"]
        assert ours == pytest.approx(distance(features[:4]), abs=0.02)
