"""Labels in folders and in file names."""

import numpy as np
from PIL import Image
from samples import encoded

from layouts.parts import (
    ITEMS,
    MASK,
    VOC,
    Case,
    case,
    images,
    in_splits,
    part,
    split_of,
    text,
    two_way,
    unlabelled,
)


@case
def splits_called_sets():
    return Case(in_splits("{s}_set/{c}/{i}.jpg", two_way, train="training"))


@case
def intel_scenes():
    labelled = in_splits("seg_{s}/seg_{s}/{c}/{i}.jpg", two_way)
    return Case(labelled | unlabelled("seg_pred/seg_pred/{i}.jpg"), reported=("unlabelled",))


@case
def dogs_and_cats():
    labelled = {f"train/{c}.{i}.jpg": (c, "train") for i, c in ITEMS}
    return Case(labelled | unlabelled("test/{i}.jpg"), reported=("unlabelled",))


@case
def splits_without_labels():
    return Case(unlabelled("train/{i}.jpg") | unlabelled("test/{i}.jpg"), refusal="like splits")


@case
def parts_without_labels():
    files = unlabelled("part_1/{i}.jpg") | unlabelled("part_2/a{i}.jpg")
    return Case(files, refusal="part_1, part_2")


@case
def sizes_as_folders():
    return Case(unlabelled("128x128/{i}.jpg") | unlabelled("64x64/{i}.jpg"), refusal="pixels")


@case
def plant_village():
    files = images("color/{c}/{i}.jpg") | images("grayscale/{c}/{i}.jpg")
    return Case(files, refusal="--class-level", settled_by={"class_level": 2})


@case
def histopathology_by_patient():
    files = {f"{9000 + i // 6}/{i % 2}/{i}.png": str(i % 2) for i, _ in ITEMS}
    return Case(files, refusal="--class-level", settled_by={"class_level": 2})


@case
def mvtec():
    files = {
        f"{thing}/{name}": value
        for thing in ("bottle", "cable")
        for name, value in in_splits("{s}/{c}/{i}.png", two_way).items()
    }
    return Case(files, refusal="--class-level", settled_by={"class_level": 2})


@case
def splits_of_other_names():
    files = in_splits("{s}/{c}/{i}.jpg", two_way, train="learn", test="exam")
    settings = {"split_names": {"learn": "train", "exam": "test"}}
    return Case(files, refusal="--split-names", settled_by=settings)


@case
def radiography_with_masks():
    masks = {f"{c}/masks/{i}.png": MASK for i, c in ITEMS}
    return Case(images("{c}/images/{i}.png"), masks, reported=("mask",))


@case
def ultrasound_with_masks():
    masks = {f"{c}/{c} ({i})_mask.png": MASK for i, c in ITEMS}
    return Case(images("{c}/{c} ({i}).png"), masks, reported=("mask",))


@case
def faces_with_and_without_masks():
    return Case({f"{c}/{i}.png": c for c in ("mask", "no_mask") for i in range(9)})


@case
def valid_and_invalid():
    return Case({f"{c}/{i}.jpg": c for c in ("valid", "invalid") for i in range(9)})


@case
def classes_with_split_words():
    names = ("bullet train", "test tube", "oak")
    return Case({f"{c}/{2020 + i % 2}/{i}.jpg": c for c in names for i in range(9)})


@case
def datumaro_folders():
    return Case(images("{c}/{i}.jpg") | unlabelled("no_label/{i}.jpg"), reported=("unlabelled",))


@case
def calibres():
    return Case({f"{c}/{i}.jpg": c for c in (".22", ".45", "9mm") for i in range(6)})


@case
def market1501():
    folders = ("bounding_box_train", "bounding_box_test", "query")
    files = {f"{s}/000{i % 3}_c1s1_{i:06}_00.jpg": None for s in folders for i, _ in ITEMS[:9]}
    return Case(files, refusal="like splits")


@case
def sun397():
    names = ["abbey", "alley", "bar", "beach"]
    files = {f"{names[i % 4][0]}/{names[i % 4]}/sun_{i}.jpg": names[i % 4] for i, _ in ITEMS}
    return Case(files, refusal="--class-level", settled_by={"class_level": 2})


@case
def office31():
    files = images("amazon/images/{c}/{i}.jpg") | images("webcam/images/{c}/{i}.jpg")
    return Case(files, refusal="--class-level", settled_by={"class_level": 2})


@case
def mura():
    def study(i):
        limb, finding = ["HAND", "WRIST"][i % 2], "positive" if i % 3 else "negative"
        return f"{two_way(i)}/XR_{limb}/patient{i}/study1_{finding}/"

    table = text("", (f"{study(i)},{int(i % 3 > 0)}" for i in range(24)))
    files = {f"{study(i)}image1.png": None for i, _ in ITEMS}
    return Case(
        files, {"train_labeled_studies.csv": table}, "study1_negative, study1_positive recur"
    )


@case
def fruits360():
    files = in_splits("{s}/{c}/{i}_100.jpg", two_way, train="Training", test="Test")
    return Case(files | unlabelled("test-multiple_fruits/{i}.jpg"), reported=("unlabelled",))


@case
def stanford_dogs():
    boxes = {f"Annotation/{c}/{c}_{i}": VOC for i, c in ITEMS}
    return Case(images("Images/{c}/{c}_{i}.jpg"), boxes, "Images")


@case
def food11():
    names = {"train": "training", "val": "validation", "test": "evaluation"}
    files = {f"{names[split_of(i)]}/{i % 3}_{i}.jpg": None for i, _ in ITEMS}
    return Case(files, refusal="like splits")


@case
def breast_cancer_histology():
    files = {
        f"breast/{'benign' if i % 3 else 'malignant'}/SOB/{c}/SOB_{i // 6}{c}/{zoom}X/{i}.png": c
        for i, c in ITEMS
        for zoom in (40, 100)
    }
    return Case(files, refusal="--class-level", settled_by={"class_level": 3})


@case
def chest_xray_twice():
    files = in_splits("chest_xray/{s}/{c}/{i}.jpg")
    again = dict.fromkeys(f"chest_xray/{file}" for file in files)
    return Case(files | again, reported=("unlabelled",))


@case
def ilsvrc():
    files = {f"ILSVRC/Data/CLS-LOC/train/{c}/{c}_{i}.JPEG": (c, "train") for i, c in part("train")}
    flat = {f"ILSVRC/Data/CLS-LOC/val/val_{i}.JPEG": None for i, _ in part("val")}
    boxes = {
        f"ILSVRC/Annotations/CLS-LOC/train/{c}/{c}_{i}.xml": VOC.replace("cell", c)
        for i, c in part("train")
    }
    return Case(files | flat, boxes, reported=("unlabelled",))


@case
def malaria():
    files = images("cell_images/{c}/{i}.png")
    return Case(files | dict.fromkeys(f"cell_images/{f}" for f in files), refusal="again")


@case
def a_class_called_train_with_folders_of_its_own():
    files = {f"{c}/{2020 + i % 2}/{i}.jpg": c for c in ("bus", "train") for i in range(8)}
    return Case(files, refusal="--class-level", settled_by={"class_level": 1})


@case
def drawings_numbered_like_the_photos():
    drawing = encoded(Image.fromarray(255 * np.tri(32, 40, dtype=np.uint8)), "PNG")
    files = {f"{c}/{i}.png": c for c in ("photo", "sketch") for i in range(8)}
    return Case(files, {f"sketch/{i}.png": drawing for i in range(8)})
