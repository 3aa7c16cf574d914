"""What each format version stored must open, whole. The files in stored/ are never rewritten.

They come from a ResNet8 of width 4 on the colour data, with the bundle's answers of that day.
"""

import json
import shutil

import pytest
from bundles import scores_of
from imports import ROOT
from networks import model_for
from samples import relative_error

import paddleline
from paddleline.deploy.runtimes import present_runtimes
from paddleline.models.storage import load_model
from paddleline.training.checkpoints import checkpoint_name, read_checkpoint
from paddleline.training.fit import fit
from paddleline.workspace.documents import read_document
from paddleline.workspace.params import load_params

every_version = pytest.mark.parametrize(
    "stored", sorted((ROOT / "tests/stored").iterdir()), ids=lambda folder: folder.name
)


def leaves(document, keys=()):
    if isinstance(document, dict):
        return {
            k: v for key, part in document.items() for k, v in leaves(part, (*keys, key)).items()
        }
    return {keys: document}


@every_version
def test_params_keep_every_value(stored):
    document, sections = read_document(stored / "params.yaml"), load_params(stored / "params.yaml")
    written = leaves({name: document[name] for name in sections if name in document})
    read = leaves({name: section.model_dump(mode="json") for name, section in sections.items()})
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


@every_version
def test_a_bundle_gives_its_answers_in_every_runtime(stored):
    expected = scores_of(json.loads((stored / "answer.json").read_text()))
    for runtime in present_runtimes(paddleline.load(stored / "bundle").bundle):
        (answer,) = paddleline.load(stored / "bundle", runtime=runtime).predict(
            stored / "image.png"
        )
        assert scores_of(answer) == pytest.approx(expected, abs=1e-3)
