import numpy as np
import pytest
from samples import audit, cached, colour_dataset, write, write_images

from paddleline.data import samplers
from paddleline.data.loader import Loader
from paddleline.tasks.classification.model.params import FitParams
from paddleline.vision.images import packing
from paddleline.vision.images.decode import decode
from paddleline.vision.images.resize import evaluation_view

EVERYTHING = {
    "crop": "random_resized",
    "policy": "rand-m9-mstd0.5-inc1",
    "jitter": {"brightness": 0.2, "hue": 0.1},
    "erase": {"chance": 0.5},
    "mixup": {"chance": 0.3},
    "cutmix": {"chance": 0.3},
    "fmix": {"chance": 0.3},
}
UNEVEN = np.repeat(np.arange(4, dtype=np.int32), [70, 20, 7, 3])


def batches(data, workers=1, epoch=1, **params):
    params = FitParams(**{"batch_size": 8, "augment": EVERYTHING, **params})
    loader = Loader(data.train, data.info.preprocessing, params, workers)
    return [(inputs["images"], targets["targets"]) for inputs, targets in loader.epoch(epoch)]


def as_bytes(epoch):
    return [images.tobytes() + targets.tobytes() for images, targets in epoch]


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return cached(colour_dataset(tmp_path_factory.mktemp("data")), tmp_path_factory.mktemp("cache"))


@pytest.mark.parametrize("sampler", ["shuffle", "balanced", "pk"])
def test_batches_depend_on_the_seed_and_epoch_but_not_on_the_workers(data, sampler):
    alone = as_bytes(batches(data, sampler=sampler))
    assert len(alone) == len(data.train) // 8
    assert as_bytes(batches(data, workers=5, sampler=sampler)) == alone
    assert not set(as_bytes(batches(data, seed=1, sampler=sampler))) & set(alone)
    assert not set(as_bytes(batches(data, epoch=2, sampler=sampler))) & set(alone)


def test_each_image_comes_with_its_own_label(data):
    for images, targets in batches(data, workers=2, augment={}):
        strongest = images.mean((1, 2)).argmax(1)  # the classes are blue, green and red
        np.testing.assert_array_equal(2 - strongest, targets.argmax(1))


def test_fewer_images_than_a_batch_make_one_batch(data):
    ((images, _),) = batches(data, batch_size=1000)
    assert len(images) == len(data.train)


def test_shuffling_repeats_no_image():
    rows = np.concatenate(samplers.shuffled(100, 10, np.random.default_rng(0))).tolist()
    assert sorted(rows) == list(range(100)) != rows


def test_the_balanced_sampler_draws_every_class_equally():
    rows = np.concatenate(samplers.class_balanced(UNEVEN, 10, np.random.default_rng(0)))
    assert np.bincount(UNEVEN[rows]).tolist() == [25] * 4


def test_the_pk_sampler_draws_k_images_of_p_classes():
    for rows in samplers.p_by_k(UNEVEN, 12, 4, np.random.default_rng(0)):
        assert sorted(np.bincount(UNEVEN[rows], minlength=4)) == [0, 4, 4, 4]
        plentiful = rows[UNEVEN[rows] != 3]
        assert len(set(plentiful)) == len(plentiful)


def test_the_cache_keeps_aspect_ratios_and_is_compact(tmp_path):
    data = cached(colour_dataset(tmp_path / "data", size=(400, 200)), tmp_path / "cache", size=100)
    assert data.train.image(0).shape == (100, 200, 3)
    assert (tmp_path / "cache/train.bin").stat().st_size < len(data.train) * 100 * 200 * 3 / 5


def test_training_scores_val_on_the_pixels_that_predict_sees(tmp_path):
    source = colour_dataset(tmp_path / "data", size=(300, 200))
    data = cached(source, tmp_path / "cache", size=80, resize=90)
    rules = data.info.preprocessing
    val = [
        source / sample.file for sample in audit(source).manifest().samples if sample.split == "val"
    ]
    expected = [evaluation_view(decode(file.read_bytes()), rules) for file in val]
    np.testing.assert_array_equal(next(data.val.evaluation_batches(rules, 100)), expected)


def test_after_adding_an_image_only_that_one_is_packed_anew(tmp_path, monkeypatch):
    source, memo = colour_dataset(tmp_path / "data"), tmp_path / "memo"
    cached(source, tmp_path / "first", memo=memo)
    cached(write_images(source, ["red/new.jpg"]), tmp_path / "from_scratch")
    decoded = []
    monkeypatch.setattr(
        packing, "reduced", lambda file, rules: decoded.append(file) or decode(file)
    )
    cached(source, tmp_path / "second", memo=memo)
    assert decoded == [(source / "red/new.jpg").read_bytes()]
    assert files(tmp_path / "second") == files(tmp_path / "from_scratch")


@pytest.mark.parametrize("change", ["damage", "size"])
def test_remembered_work_never_changes_a_result(tmp_path, change):
    source, memo = colour_dataset(tmp_path / "data"), tmp_path / "memo"
    cached(source, tmp_path / "first", memo=memo, size=20 if change == "size" else 16)
    if change == "damage":
        for pack in memo.rglob("*.bin"):
            write(pack, bytes(1000) + pack.read_bytes()[1000:-1000])
    cached(source, tmp_path / "second", memo=memo)
    cached(source, tmp_path / "from_scratch")
    assert files(tmp_path / "second") == files(tmp_path / "from_scratch")
