"""What pycocotools makes of labels and of `predict`'s answers."""

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

FIGURES = "box_map box_map50 box_map75 box_map_small box_map_medium box_map_large".split()


def coco_figures(labels, answers, classes):
    """For each image, `labels` lists a name, a box and whether it is a crowd."""

    def record(image, name, box):
        x0, y0, x1, y1 = map(float, box)
        about = {"image_id": image, "category_id": classes.index(name)}
        return about | {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0)}

    objects = [
        record(image, name, box) | {"iscrowd": int(is_crowd)}
        for image, own in enumerate(labels)
        for name, box, is_crowd in own
    ]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": image} for image in range(len(labels))],
        "categories": [{"id": id_} for id_ in range(len(classes))],
        "annotations": [own | {"id": number} for number, own in enumerate(objects, 1)],
    }
    truth.createIndex()
    found = [
        record(image, box["name"], box["box"]) | {"score": box["score"]}
        for image, answer in enumerate(answers)
        for box in answer["boxes"]
    ]
    evaluation = COCOeval(truth, truth.loadRes(found), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return {name: float(x) for name, x in zip(FIGURES, evaluation.stats, strict=False) if x >= 0}
