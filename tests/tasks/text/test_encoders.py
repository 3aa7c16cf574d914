"""The encoder against Transformers, and a classifier from training to a served answer."""

import json
from urllib.request import urlopen

import numpy as np
import pytest
import sentences
from bundles import bundle_of, scores_of, served
from learners import compressed_text_model, int8_bundle, trained
from samples import relative_error, run, write

import paddleline
from paddleline.data.loader import Loader
from paddleline.data.tensors import stack
from paddleline.errors import BadInput, UserError
from paddleline.kernels.accelerate import accelerated
from paddleline.models.cost import macs_by_weight
from paddleline.models.storage import load_model, save_model
from paddleline.tasks.text.data.params import IDS, MASK, as_inputs
from paddleline.tasks.text.data.tokenizer import tokenized, tokenizer_of
from paddleline.tasks.text.model.alteration import DROPPED, SIMILAR, altered
from paddleline.tasks.text.model.checkpoints import downloaded, read_checkpoint
from paddleline.tasks.text.model.params import ENCODERS, DistillParams, TrainParams
from paddleline.tasks.text.model.part import PART, TextClassifier
from paddleline.tasks.text.model.start import started
from paddleline.tasks.text.model.vocabulary import narrowed
from paddleline.training.params import fit_params_of

pytestmark = pytest.mark.xdist_group("encoders")

TEXTS = ["Rain.", "Crème brûlée 😀 in 北京, they say!", "Unbelievably, my card hasn't arrived yet"]


def slow(*names):
    return [pytest.param(name, marks=pytest.mark.slow) for name in names]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("topics")
    return sentences.cached_texts("text", sentences.topic_table(folder), folder / "cache")


@pytest.fixture(scope="module")
def params(tmp_path_factory):
    return TrainParams(
        weights=sentences.tiny_encoder(tmp_path_factory.mktemp("tiny")), **sentences.QUICK
    )


@pytest.fixture(scope="module")
def model(data, params):
    return trained(data, params)


@pytest.fixture(scope="module")
def classifier(model, data, tmp_path_factory):
    return bundle_of(model, data, tmp_path_factory.mktemp("classifier"), formats=["ort", "triton"])


def assert_same_states(reference, folder, data, pairs=False):
    model = started(TextClassifier, TrainParams(weights=folder), data)
    rules = model.info.preprocessing.model_copy(update={"pairs": pairs})
    inputs = stack([tokenized(text + "\tand fog" * pairs, rules) for text in TEXTS])
    assert not inputs[MASK].all()
    model.eval()
    expected = reference("encoder_states", folder, inputs)[inputs[MASK] > 0]
    assert relative_error(model.token_states(inputs).numpy(), expected) < 1e-4
    return inputs


@pytest.mark.parametrize("model_type", ["bert", "distilbert", "ernie", "roberta", "mpnet"])
def test_each_kind_of_encoder_gives_transformers_states(reference, data, tmp_path, model_type):
    reference("random_encoder", model_type, tmp_path, model_type == "ernie")
    sentences.write_vocabulary(tmp_path)
    assert_same_states(reference, tmp_path, data, pairs=True)


@pytest.mark.parametrize(
    "name",
    ["minilm-l6", *slow("distilbert", "bert-cased", "mpnet", "roberta", "multilingual-minilm")],
)
def test_real_weights_give_transformers_tokens_and_states(reference, data, name):
    inputs = assert_same_states(reference, downloaded(name)[0], data)
    ours = [ids[mask > 0].tolist() for ids, mask in zip(inputs[IDS], inputs[MASK], strict=True)]
    assert ours == reference("token_ids", ENCODERS[name], TEXTS)


@pytest.mark.parametrize("name", ["minilm-l6", *slow("roberta", "multilingual-minilm")])
def test_a_smaller_vocabulary_splits_known_texts_as_before_and_spells_new_words(name):
    whole = read_checkpoint(downloaded(name)[0]).tokenizer
    narrow, former = narrowed(whole, TEXTS, 2000)
    assert len(former) < tokenizer_of(whole).get_vocab_size() / 4
    for text in TEXTS:
        ids = tokenizer_of(narrow).encode(text).ids
        assert [former[id_] for id_ in ids] == tokenizer_of(whole).encode(text).ids
    pieces = tokenizer_of(narrow).encode("photosynthesis")
    assert tokenizer_of(narrow).decode(pieces.ids) == "photosynthesis"
    assert len(pieces) > len(tokenizer_of(whole).encode("photosynthesis"))


def test_the_fast_path_gives_stock_paddles_loss_and_gradients(data, params):
    def step(kernels):
        model, _ = PART.start(params.model_copy(update={"solve_head": 0}), data)
        model.train()
        batch = next(Loader(data.train, model.info.preprocessing, params, 1).epoch(1))
        with accelerated(model, kernels):
            (loss,) = PART.objective(model, params, data, None).losses(batch).values()
            loss.backward()
            programs = getattr(model.network.encoder.blocks.forward, "_programs", {})
        return float(loss), model.network.encoder.words.weight.grad.numpy(), list(programs.values())

    (loss, gradient, programs), expected = step("fp32"), step("stock")
    assert len(programs) == 1 and programs[0], "all layers are one program"
    assert loss == pytest.approx(expected[0], rel=1e-4)
    assert relative_error(gradient, expected[1]) < 1e-3


def test_an_epoch_has_each_text_once_in_batches_of_similar_length(data, params):
    batches = data.train.epoch_rows(params, np.random.default_rng(0))
    assert len(set(np.concatenate(batches))) == len(data.train) // 16 * 16
    words = [[len(data.train.text(row).split()) for row in rows] for rows in batches]
    assert max(max(own) - min(own) for own in words) <= 2


@pytest.mark.parametrize("kind", ["bag", "cnn", "gru"])
def test_a_student_learns_from_the_encoder_and_ships_in_int8(model, data, params, tmp_path, kind):
    recipe = fit_params_of(params, "text")
    settings = DistillParams(student=kind, hidden=32, vocabulary=1000, copies=9, lr=1e-2)
    save_model(PART.distilled(model, data, settings, recipe, tmp_path / "work"), tmp_path / "model")
    student = load_model(tmp_path / "model")
    assert student.info.macs < sum(macs_by_weight(model).values()) / 2
    predictor = paddleline.load(int8_bundle(student, data, recipe, tmp_path, least_kernels=2))
    assert predictor.bundle.val["top1"] > 0.9
    texts = ["rain and fog", "soup and bread, and then soup and bread and bread", "tennis match"]
    together = predictor.predict(texts)
    assert [own["labels"][0]["name"] for own in together] == ["weather", "food", "sport"]
    for text, padded in zip(texts, together, strict=True):
        assert scores_of(predictor.predict(text)[0]) == pytest.approx(scores_of(padded), abs=1e-4)
    with pytest.raises(UserError, match="is a student"):
        started(TextClassifier, TrainParams(weights=tmp_path / "model"), data)


def test_altered_texts_keep_their_marks_and_most_tokens_and_gain_similar_ones():
    words = np.repeat(np.random.default_rng(0).normal(size=(10, 16)), 9, axis=0)  # groups of nine
    ids = np.array([0, *range(9, 90, 9), 1])
    copies = [own[IDS] for own in altered([as_inputs(ids)], 2000, words, {0, 1}, seed=0)]
    assert {(own[0], own[-1]) for own in copies} == {(0, 1)}
    assert np.mean([len(own) - 2 for own in copies]) == pytest.approx(9 * (1 - DROPPED), rel=0.01)
    inner = np.concatenate([own[1:-1] for own in copies])
    assert np.mean(~np.isin(inner, ids)) == pytest.approx(SIMILAR, rel=0.2)
    whole = np.array([own for own in copies if len(own) == len(ids)])
    is_new = ~np.isin(whole, ids)
    assert (whole // 9 == ids // 9)[is_new].all()


def test_it_loses_layers_heads_width_and_tokens_and_is_served_in_int8(
    model, data, params, tmp_path
):
    with served(compressed_text_model(model, data, params, tmp_path), "--workers=1") as server:
        answer = json.load(urlopen(f"{server.url}/predict", b"there was rain and fog"))
        tensor = {
            "name": IDS,
            "datatype": "BYTES",
            "shape": [2],
            "data": ["soup and bread", "the tennis match today"],
        }
        request = {"inputs": [tensor], "outputs": [{"name": "labels"}]}
        reply = json.load(
            urlopen(f"{server.url}/v2/models/model/infer", json.dumps(request).encode())
        )
        metadata = json.load(urlopen(f"{server.url}/v2/models/model"))
    assert answer["labels"][0]["name"] == "weather"
    assert reply["outputs"][0]["data"] == ["food", "sport"]
    assert metadata["inputs"][0]["shape"] == [-1, -1]


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino", "paddle"])
def test_every_runtime_gives_paddles_logits_whatever_the_padding(model, classifier, runtime):
    alone = [model.infer(stack([tokenized(text, model.info.preprocessing)]))[0] for text in TEXTS]
    assert relative_error(paddleline.load(classifier, runtime=runtime).logits(TEXTS), alone) < 1e-4


def test_predict_takes_strings_and_lines_and_goes_on_past_a_bad_one(classifier, tmp_path):
    file = write(
        tmp_path / "new.txt", b"\xef\xbb\xbfsoup and bread\r\n\r\ncaf\xe9\r\n=goal, match\r\n"
    )
    done = run("paddleline", "predict", classifier, file, "--text", "snow, fog", "--json", status=1)
    answers = list(map(json.loads, done.stdout.splitlines()))
    assert [(own.get("line"), own["labels"][0]["name"]) for own in answers] == [
        (None, "weather"), (1, "food"), (4, "sport"),
    ]  # fmt: skip
    assert "new.txt:3: the text is not UTF-8" in done.stderr
    predictor = paddleline.load(classifier)
    assert scores_of(predictor.predict("snow, fog")[0]) == pytest.approx(
        scores_of(answers[0]), abs=1e-5
    )
    assert predictor.predict([str(file)])[0]["file"] is None, "a string is never a path"
    for bad in ("  ", [("a", "pair")], [np.array([10**6])], "x" * 1_000_001):
        with pytest.raises(BadInput):
            predictor.predict(bad)


def test_a_bundle_is_a_start_for_further_training(model, classifier, data):
    again = started(TextClassifier, TrainParams(weights=classifier), data)
    key = "encoder.blocks.2.fc2.weight"
    assert np.array_equal(again.weights()[key], model.weights()[key])


@pytest.mark.parametrize("form", ["pairs", "several labels"])
def test_pairs_and_several_labels_are_learned(params, tmp_path, form):
    rows = sentences.topical(240)
    if form == "pairs":  # only the second text's topic counts
        records = [
            {"text_a": a, "text_b": b, "label": topic}
            for (a, _), (b, topic) in zip(sorted(rows), rows, strict=True)
        ]
        sample, expected = ("bread and soup", "rain and fog"), ["weather"]
    else:
        records = [
            {"text": f"{a} {b}", "labels": [x, y]}
            for (a, x), (b, y) in zip(sorted(rows), rows, strict=True)
        ]
        sample, expected = "the bread and soup with rain and fog", ["food", "weather"]
    data = sentences.cached_texts(
        "text", write(tmp_path / "a.jsonl", sentences.json_lines(records)), tmp_path / "cache"
    )
    bundle = bundle_of(trained(data, params.model_copy(update={"epochs": 12})), data, tmp_path)
    (answer,) = paddleline.load(bundle).predict([sample], top=1)
    assert sorted(scores_of(answer)) == expected
