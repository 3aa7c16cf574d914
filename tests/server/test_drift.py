"""/metrics says what is answered, and whether the inputs are still like val's."""

import shutil
import tarfile
from collections import Counter
from urllib.request import urlopen

import numpy as np
import pytest
from bundles import bundle_of, served, with_changes
from networks import model_for
from prometheus_client.parser import text_string_to_metric_families
from samples import COLOURS, cached, encoded, picture

import paddleline
from paddleline.deploy.drift import DriftMonitor, Reference, write_reference
from paddleline.tasks.text.inference.novelty import TextNovelty
from paddleline.vision.novelty import ImageNovelty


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


def test_other_photos_cross_the_threshold_and_new_ones_of_one_class_do_not(
    shared, flowers, tmp_path
):
    for folder in (flowers / "train").iterdir():
        (tmp_path / "data" / folder.name).mkdir(parents=True)
        for file in sorted(folder.iterdir())[:80]:
            shutil.copy(file, tmp_path / "data" / folder.name)
    data = cached(tmp_path / "data", tmp_path / "cache", size=96)
    model = model_for(data)
    (tmp_path / "bundle").mkdir()
    write_reference(
        ImageNovelty(), data.train, data.val, model.info.preprocessing, tmp_path / "bundle"
    )
    with tarfile.open(shared / "data/caltech30.tar.gz") as archive:
        members = [own for own in archive if own.name.endswith(".jpg")][::15]
        others = [archive.extractfile(own).read() for own in members]
    with served(bundle_of(model, data, tmp_path), "--workers=1") as server:
        for folder in sorted((flowers / "val").iterdir()):
            metrics = metrics_after(server, (file.read_bytes() for file in folder.iterdir()))
            assert metrics["drift",] < metrics["drift_threshold",], folder.name
        metrics = metrics_after(server, others)
    assert metrics["drift",] > metrics["drift_threshold",]


def test_a_few_strange_texts_raise_no_alarm_and_rare_tokens_are_not_stored():
    novelty, random = TextNovelty(), np.random.default_rng(0)
    usual = novelty.fitted([*random.integers(20, size=(300, 8)), np.array([777])])
    assert "777" not in usual
    distances = novelty.distances(usual, random.integers(20, size=(100, 8)))
    monitor = DriftMonitor(novelty, Reference(usual=usual, distances=distances.tolist()))
    crossed = []
    for ids in random.integers(15, 60, size=(20, 10)):
        monitor.add({"input_ids": ids})
        crossed.append(monitor.figure() > monitor.threshold())
    assert (crossed[:2], crossed[-1]) == ([False, False], True)
