"""Trains Mask R-CNN, and prints its test figures: FOLDER MANIFEST MINUTES BACKBONE SIDE ONNX."""

import json
import random
import sys
from collections import OrderedDict
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from timed_training import batches, splits_of
from torchvision import ops
from torchvision.models.detection import MaskRCNN
from torchvision.ops.feature_pyramid_network import LastLevelMaxPool
from torchvision.transforms.functional import to_tensor


class Pyramid(torch.nn.Module):
    out_channels = 256

    def __init__(self, name: str) -> None:
        super().__init__()
        self.body = timm.create_model(name, True, features_only=True, out_indices=(1, 2, 3, 4))
        widths = self.body.feature_info.channels()
        self.fpn = ops.FeaturePyramidNetwork(widths, self.out_channels, LastLevelMaxPool())

    def forward(self, images: torch.Tensor) -> dict[str, torch.Tensor]:
        return self.fpn(OrderedDict((str(n), x) for n, x in enumerate(self.body(images))))


def rles_of(target: dict) -> list[dict]:
    return [{"size": target["shape"], "counts": counts} for counts in target["masks"]]


def example(folder: Path, file: str, target: dict) -> tuple[torch.Tensor, dict]:
    image = to_tensor(Image.open(folder / file).convert("RGB"))
    masks = torch.tensor(coco_masks.decode(rles_of(target))).permute(2, 0, 1)
    if random.random() < 0.5:
        image, masks = image.flip(2), masks.flip(2)
    labels = torch.tensor([id_ + 1 for id_, *_ in target["objects"]])
    return image, {"boxes": ops.masks_to_boxes(masks), "labels": labels, "masks": masks}


def figures(truths: list[dict], found: list[dict], classes: int) -> dict[str, float]:
    objects = [
        {"image_id": image, "category_id": id_ + 1, "segmentation": rle, "iscrowd": 0}
        for image, target in enumerate(truths)
        for (id_, *_), rle in zip(target["objects"], rles_of(target), strict=True)
    ]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": image, "height": 0, "width": 0} for image in range(len(truths))],
        "categories": [{"id": id_ + 1} for id_ in range(classes)],
        "annotations": [own | {"id": n, "area": 1} for n, own in enumerate(objects, 1)],
    }
    truth.createIndex()
    evaluation = COCOeval(truth, truth.loadRes(found), "segm")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return {"Mask mAP": evaluation.stats[0], "Mask mAP50": evaluation.stats[1]}


def main(
    folder: Path, manifest: str, minutes: float, backbone: str, side: int, onnx_file: str
) -> None:
    torch.manual_seed(0)
    classes, splits = splits_of(manifest)
    model = MaskRCNN(Pyramid(backbone), len(classes) + 1, side, side, box_batch_size_per_image=128)
    optimizer = torch.optim.AdamW(model.parameters(), 3e-4, weight_decay=0.05, fused=True)
    for batch in batches(splits["train"], 2, minutes, optimizer):
        images, targets = zip(*(example(folder, *own) for own in batch), strict=True)
        sum(model(images, targets).values()).backward()
        optimizer.step()
        optimizer.zero_grad()

    model.eval().requires_grad_(False)
    found = []
    for number, (file, _) in enumerate(splits["test"]):
        image = to_tensor(Image.open(folder / file).convert("RGB"))
        (answer,) = model([image])
        for id_, score, mask in zip(
            answer["labels"], answer["scores"], answer["masks"], strict=True
        ):
            rle = coco_masks.encode(np.asfortranarray(mask[0] > 0.5, np.uint8))
            found.append(
                {
                    "image_id": number,
                    "category_id": int(id_),
                    "score": float(score),
                    "segmentation": rle,
                }
            )
    torch.onnx.export(model, (image[None],), onnx_file, dynamo=False)
    print(json.dumps(figures([target for _, target in splits["test"]], found, len(classes))))


if __name__ == "__main__":
    main(
        Path(sys.argv[1]),
        sys.argv[2],
        float(sys.argv[3]),
        sys.argv[4],
        int(sys.argv[5]),
        sys.argv[6],
    )
