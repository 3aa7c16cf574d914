import shutil
from collections import Counter

import pytest
from PIL import Image
from samples import audit, colour_dataset, write, write_images


def splits(path, **params):
    return {image.entry.file: image.entry.split for image in audit(path, **params).usable}


@pytest.mark.parametrize(
    ("given", "params", "expected"),
    [
        (["train"], {}, {"train": {"train", "val", "test"}}),
        (["train", "val"], {}, {"train": {"train"}, "val": {"val"}}),
        (["train", "test"], {}, {"train": {"train", "val"}, "test": {"test"}}),
        (["train"], {"test_share": 0}, {"train": {"train", "val"}}),
        (["train", "val"], {"test_share": 0.2}, {"train": {"train", "test"}, "val": {"val"}}),
        (["train", "val"], {"use_val_as": "test"}, {"train": {"train", "val"}, "val": {"test"}}),
    ],
)
def test_given_splits_are_honoured_and_missing_ones_drawn(tmp_path, given, params, expected):
    write_images(tmp_path, [f"{s}/{c}/{i}.jpg" for s in given for c in "ab" for i in range(10)])
    found = splits(tmp_path, **params)
    assert {s: {found[f] for f in found if f.startswith(s)} for s in given} == expected


def test_each_class_is_drawn_in_about_the_shares_asked_for(tmp_path):
    found = splits(colour_dataset(tmp_path, 300), val_share=0.2, test_share=0.1)
    counts = Counter((file.split("/")[0], split) for file, split in found.items())
    assert len(counts) == 9
    for (_, split), count in counts.items():
        assert count / 300 == pytest.approx(
            {"train": 0.7, "val": 0.2, "test": 0.1}[split], abs=0.07
        )


@pytest.mark.parametrize("seed", range(5))
def test_a_class_of_three_reaches_every_split(tmp_path, seed):
    found = splits(colour_dataset(tmp_path, 3), seed=seed)
    assert len({(file.split("/")[0], split) for file, split in found.items()}) == 9


def test_adding_images_and_classes_moves_no_old_image(tmp_path):
    before = splits(colour_dataset(tmp_path, 40))
    write_images(colour_dataset(tmp_path, 70), [f"aqua/{i}.jpg" for i in range(9)])
    assert before.items() <= splits(tmp_path).items()


def test_another_seed_draws_other_splits(tmp_path):
    assert splits(colour_dataset(tmp_path), seed=1) != splits(tmp_path)


def test_copies_follow_their_original_and_do_not_move_it(tmp_path):
    before = splits(colour_dataset(tmp_path, 30, size=(160, 128)))
    for file in before:
        shutil.copy(tmp_path / file, tmp_path / f"{file}.copy.jpg")
        Image.open(tmp_path / file).resize((80, 64)).save(tmp_path / f"{file}.small.png")
    after = splits(tmp_path)
    for file, split in before.items():
        assert after[file] == after[f"{file}.copy.jpg"] == after[f"{file}.small.png"] == split


def test_a_group_stays_on_one_side(tmp_path):
    rows = [(f"{i}.jpg", i % 2, f"patient{i // 4}") for i in range(120)]
    write_images(tmp_path, [row[0] for row in rows])
    text = "path,label,group\n" + "".join(f"{p},{n},{g}\n" for p, n, g in rows)
    found = splits(write(tmp_path / "labels.csv", text))
    assert len({(group, found[path]) for path, _, group in rows}) == 30
    assert set(found.values()) == {"train", "val", "test"}


@pytest.mark.parametrize(("per_class", "params"), [(1, {}), (20, {"draw": False})])
def test_data_that_is_only_for_scoring_is_all_val(tmp_path, per_class, params):
    colour_dataset(tmp_path / "test", per_class)
    result = audit(tmp_path, **params)
    assert result.as_json()["splits"] == {"val": 3 * per_class}
    assert [problem.kind for problem in result.problems] == ["evaluation_only"]
