"""GANs without pairs

Each row is the recommended bundle of one run of `init` and `snakemake --cores 8`, held to one core,
with no setting but `train.model`. KID is that of the report, on test, where each image is sent to
one other domain. `photo-sketch` is two of pacs64's four domains. `figures` is 2,000 drawn shapes of
64 px, which are round or square, framed or not, and on a warm or a cold ground. Each attribute of
200 further ones is reversed in turn, and rules on the pixels read the answers. For Fashion-MNIST, a
perceptron with 256 hidden units, trained on the real train split, classifies 2,000 samples.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier

import paddleline
from benchmarks.bench import Row
from benchmarks.picture_sets import ATTRIBUTES, fashion, figure, picture_set
from benchmarks.whole_runs import default_run, recommended
from paddleline.config.stored import read_json
from paddleline.deploy.predictor import Predictor
from paddleline.generative.pictures import decode_png
from paddleline.vision.images.decode import Pixels

FORMATS = {"KID": "{:.0f}", "The input's KID": "{:.0f}", "Left": "{:.0%}"}
FORMATS |= {"As asked": "{:.1%}", "Others kept": "{:.1%}", "Processor minutes": "{:.0f}"}
LOSES = {"Left": lambda share: share > 0.5, "Others kept": lambda share: share < 0.9}
DATA = {
    "cyclegan": "photo-sketch",
    "stargan": "pacs64",
    "attgan": "figures",
    "stgan": "figures",
    "cgan": "fashion",
}
UNSEEN = range(10_000, 10_200)
SQUARE = 0.9  # of its bounding box, that a shape fills. A disc fills 0.79.


def run_of(model: str) -> Path:
    task = "generation" if model == "cgan" else "image_to_image"
    settings = {"prepare.task": task, "train.model": model}
    return default_run(model, picture_set(DATA[model]), settings)


def made(predictor: Predictor, samples: list) -> list[Pixels]:
    return list(map(decode_png, predictor.outputs(samples, whole=True)["pictures"]))


def attributes_in(pixels: Pixels) -> list[bool]:
    rim, ground = (np.concatenate([pixels[at, 8:-8], pixels[8:-8, at]]) for at in (1, -7))
    shape = pixels.min(2) > 150
    box = (shape.sum(1) > 2).sum() * (shape.sum(0) > 2).sum()
    is_warm = ground[:, 0].mean() > ground[:, 2].mean()
    return [rim.max(1).mean() < 70, shape.sum() < SQUARE * box, is_warm]


def edits(predictor: Predictor) -> Row:
    changed, kept = [], []
    for image, has in map(figure, UNSEEN):
        assert attributes_in(np.asarray(image)) == list(has)
        for place, name in enumerate(ATTRIBUTES):
            (answer,) = made(predictor.to("no-" * int(has[place]) + name), [np.asarray(image)])
            is_same = has == attributes_in(answer)
            changed.append(not is_same[place])
            kept.append(np.delete(is_same, place).all())
    return {"As asked": np.mean(changed), "Others kept": np.mean(kept)}


def classes_seen(predictor: Predictor) -> Row:
    images, labels = fashion("train")
    classifier = MLPClassifier([256], max_iter=10, random_state=0)
    classifier.fit(images.reshape(len(images), -1) / np.float32(255), labels)
    samples = np.array(made(predictor, [b"%d" % seed for seed in range(2000)]))
    asked = np.arange(len(samples)) % 10
    return {"As asked": classifier.score(samples.reshape(len(samples), -1) / 255, asked)}


def measure() -> Iterator[Row]:
    for model, data in DATA.items():
        run = run_of(model)
        bundle = recommended(run)
        row = {"Data": data, "Model": f"{model}, {bundle.name}"} | read_json(run / "time.json")
        if data == "figures":
            yield row | edits(paddleline.load(bundle))
            continue
        test = read_json(run / "evaluate" / f"{bundle.name}.json")["test"]
        if model == "cgan":
            yield row | {"KID": test["kid"]} | classes_seen(paddleline.load(bundle))
        else:
            before, after = test["input_kid"], test["kid"]
            yield row | {"KID": after, "The input's KID": before, "Left": after / before}
