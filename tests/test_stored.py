"""What each format version stored must open, whole. The files in stored/ are never rewritten.

v1 is a ResNet8 of width 4 on the colour data. v1-tasks has a pruned model for each task, from the
data of the pipeline's contract. Beside each bundle is its answer of that day.
"""

import base64
import json
import shutil

import pytest
from answers import assert_same_image
from bundles import scores_of
from imports import ROOT
from networks import model_for
from samples import relative_error

import paddleline
from paddleline.config.tasks import base_of, task_folders
from paddleline.data.tensors import first_of, stack
from paddleline.deploy.runtimes import present_runtimes
from paddleline.models.storage import load_model
from paddleline.training.checkpoints import checkpoint_name, read_checkpoint
from paddleline.training.fit import fit
from paddleline.training.recipe import read_recipe
from paddleline.vision.images.masks import from_png
from paddleline.workspace.documents import read_document
from paddleline.workspace.params import load_params, parse_params

VERSIONS = [ROOT / "tests/stored/v1"]
TASKS = sorted(ROOT.glob("tests/stored/*-tasks/*"))


def each_of(folders):
    return pytest.mark.parametrize("stored", folders, ids=lambda folder: folder.name)


every_version = each_of(VERSIONS)


def leaves(document, keys=()):
    if isinstance(document, dict):
        return {
            k: v for key, part in document.items() for k, v in leaves(part, (*keys, key)).items()
        }
    if isinstance(document, list) and document:
        return leaves(dict(enumerate(document)), keys)
    return {keys: document}


@each_of(VERSIONS + TASKS)
def test_params_keep_every_value(stored):
    document, sections = read_document(stored / "params.yaml"), load_params(stored / "params.yaml")
    written = leaves({name: document[name] for name in sections if name in document})
    read = leaves({name: section.model_dump(mode="json") for name, section in sections.items()})
    assert read["train", "model"].endswith(written.pop(("train", "model")))  # after its family
    task = sections["prepare"].task
    assert base_of(task) in (task, written.pop(("prepare", "builds_on"), task))  # it implies that
    plan = "results/search/base" if sections["search"].variants else "data/none"
    assert written.pop(("search", "plan"), plan) == plan  # likewise
    assert {key: read[key] for key in written} == written


@every_version
def test_a_checkpoint_resumes(stored, colours, tmp_path):
    params, history = load_params(stored / "params.yaml")["train"], []
    model = model_for(colours, options=params.model_options)
    shutil.copy(
        stored / "checkpoint.safetensors", tmp_path / checkpoint_name(params, colours, 1, model)
    )
    fit(model, colours, params, [history.append], checkpoints=tmp_path)
    assert history[:-1] == read_checkpoint(stored / "checkpoint.safetensors").history
    for key, values in load_model(stored / "model").weights().items():
        assert relative_error(model.weights()[key], values) < 1e-2


@each_of(TASKS)
def test_a_checkpoint_is_found_by_a_model_that_records_more_than_its_release_did(stored, colours):
    params, model = load_params(stored / "params.yaml")["train"], load_model(stored / "model")
    earlier = model.info

    def name(pretrained=None, **keys):
        rules = earlier.preprocessing
        rules = rules.model_copy(update={key: keys[key] for key in keys.keys() & dict(rules)})
        model.info = earlier.model_copy(update={"pretrained": pretrained, "preprocessing": rules})
        return checkpoint_name(params, colours, 1, model)

    later = {"value_range": "auto", "tone_map": True, "by_time": True, "columns": ("text",)}
    assert name("own/net@1", **later) == name() != name(size=8)
    assert (name(value_range=(0, 4095)) != name()) == hasattr(earlier.preprocessing, "value_range")


@every_version
def test_a_bundle_gives_its_answers_in_every_runtime(stored):
    expected = scores_of(json.loads((stored / "answer.json").read_text()))
    for runtime in present_runtimes(paddleline.load(stored / "bundle").bundle):
        (answer,) = paddleline.load(stored / "bundle", runtime=runtime).predict(
            stored / "image.png"
        )
        assert scores_of(answer) == pytest.approx(expected, abs=1e-3)


def test_every_task_has_a_stored_sample():
    assert {folder.name for folder in TASKS} == set(task_folders())


def sample_of(stored, predictor):
    (file,) = stored.glob("input.*")
    if predictor.part.takes_seeds:
        return int(file.read_text())
    return file.read_text().strip() if predictor.part.takes_text else file


@each_of(TASKS)
def test_each_tasks_bundle_gives_its_answer(stored):
    predictor = paddleline.load(stored / "bundle")
    (answer,) = predictor.predict(sample_of(stored, predictor))
    expected = json.loads((stored / "answer.json").read_text())
    if "image" in expected:
        assert_same_image(answer.pop("image"), expected.pop("image"))
    for own in (answer, expected):
        own.pop("file", None)
        own.pop("line", None)
        if "areas" in own:  # a PNG's bytes depend on its encoder
            own["mask"] = from_png(base64.b64decode(own["mask"])).tolist()
    assert leaves(answer) == pytest.approx(leaves(expected), abs=0.011)


@each_of(TASKS)
def test_each_tasks_model_opens_with_its_recipe_and_computes_what_its_bundle_does(stored):
    predictor = paddleline.load(stored / "bundle")
    encoded = predictor.encode(sample_of(stored, predictor))
    outputs = load_model(stored / "model").infer(stack([encoded.inputs]))
    assert relative_error(outputs, first_of(predictor.run([encoded]))) < 1e-3
    written = leaves(json.loads((stored / "model/training.json").read_text())["fit"])
    read = leaves(read_recipe(stored / "model").model_dump(mode="json"))
    assert {key: read[key] for key in written} == written


def test_a_key_that_a_stored_file_leaves_out_keeps_its_meaning():
    for line in (ROOT / "tests/stored/v1-defaults.jsonl").read_text().splitlines():
        task, name, values = json.loads(line)
        student = {"distill": {"student": "cnn"}} if name == "distill" else {}
        section = parse_params({"prepare": {"task": task}} | student)[name]
        assert leaves(values).items() <= leaves(section.model_dump(mode="json")).items(), task
