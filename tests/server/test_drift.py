"""/metrics says what is answered, and whether the inputs are still like val's."""

import shutil
import tarfile
from collections import Counter
from urllib.request import urlopen

import pytest
from bundles import bundle_of, served, with_changes
from prometheus_client.parser import text_string_to_metric_families
from samples import COLOURS, cached, encoded, picture

import paddleline
from paddleline.deploy.drift import WINDOW
from paddleline.tasks.classification.model.params import TrainParams
from paddleline.tasks.classification.model.start import starting_model


def metrics_after(server, files):
    for file in files:
        urlopen(f"{server.url}/predict", file).read()
    families = text_string_to_metric_families(urlopen(f"{server.url}/metrics").read().decode())
    samples = (sample for family in families for sample in family.samples)
    return {
        (own.name.removeprefix("paddleline_"), *own.labels.values()): own.value for own in samples
    }


def test_classes_scores_and_unsure_answers_are_counted(bundle, tmp_path):
    bundle = with_changes(bundle, tmp_path, unsure_below=0.9)
    photos = [encoded(picture(i, tint=tint)) for i, tint in enumerate([*COLOURS.values(), 0] * 3)]
    answers = paddleline.load(bundle).predict(photos)
    with served(bundle, "--workers=1") as server:
        metrics = metrics_after(server, photos)
    best = [own["labels"][0] for own in answers]
    for name, count in Counter(own["name"] for own in best).items():
        assert metrics["classes_total", name] == count
    assert metrics["scores_sum",] == pytest.approx(sum(own["score"] for own in best), abs=1e-3)
    assert metrics["unsure_share",] == sum(own["unsure"] for own in answers) / len(answers) > 0
    assert ("drift",) not in metrics  # this bundle has no reference, like those of older releases


@pytest.mark.slow
def test_other_photos_cross_the_threshold_and_new_ones_of_one_class_do_not(
    shared, flowers, tmp_path
):
    for folder in (flowers / "train").iterdir():
        (tmp_path / "data" / folder.name).mkdir(parents=True)
        for file in sorted(folder.iterdir())[:100]:
            shutil.copy(file, tmp_path / "data" / folder.name)
    data = cached(tmp_path / "data", tmp_path / "cache", size=128)
    network = {
        "model": "mobilenetv3_small_100",
        "pretrained": "timm/mobilenetv3_small_100.lamb_in1k",
    }
    model = starting_model(TrainParams(**network), data.info)
    bundle = bundle_of(model, data, tmp_path, has_drift=True)
    with tarfile.open(shared / "data/pennfudan.tar.gz") as archive:
        members = [own for own in archive if "/images/" in own.name and own.isfile()]
        others = [archive.extractfile(own).read() for own in members[:WINDOW]]
    with served(bundle, "--workers=1") as server:
        metrics = metrics_after(server, others[:2])
        assert metrics["drift",] <= metrics["drift_threshold",] == 1  # two prove nothing
        for folder in sorted((flowers / "val").iterdir()):
            metrics = metrics_after(server, (file.read_bytes() for file in folder.iterdir()))
            assert metrics["drift",] < metrics["drift_threshold",], folder.name
        metrics = metrics_after(server, others)
    assert metrics["drift",] > metrics["drift_threshold",]
