"""What pycocotools makes of labels and of `predict`'s answers."""

import numpy as np
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

ENDINGS = "", "50", "75", "_small", "_medium", "_large"


def rle_of(inside):
    rle = mask.encode(np.asfortranarray(inside, np.uint8))
    return rle | {"counts": rle["counts"].decode()}


def coco_figures(labels, answers, classes, kind="box"):
    """For each image, `labels` lists a name, a box or an RLE mask, and whether it is a crowd."""

    def record(image, name, shape):
        about = {"image_id": image, "category_id": classes.index(name)}
        if kind == "mask":
            return about | {"segmentation": shape, "area": float(mask.area(shape))}
        x0, y0, x1, y1 = map(float, shape)
        return about | {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0)}

    objects = [
        record(image, name, box) | {"iscrowd": int(is_crowd)}
        for image, own in enumerate(labels)
        for name, box, is_crowd in own
    ]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": image, "height": 0, "width": 0} for image in range(len(labels))],
        "categories": [{"id": id_} for id_ in range(len(classes))],
        "annotations": [own | {"id": number} for number, own in enumerate(objects, 1)],
    }
    truth.createIndex()
    found = [
        record(image, box["name"], box[kind]) | {"score": box["score"]}
        for image, answer in enumerate(answers)
        for box in answer["boxes"]
    ]
    evaluation = COCOeval(truth, truth.loadRes(found), "segm" if kind == "mask" else "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    figures = zip(ENDINGS, evaluation.stats, strict=False)
    return {f"{kind}_map{ending}": float(x) for ending, x in figures if x >= 0}
