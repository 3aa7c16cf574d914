"""Trains DeepLabV3+ on ResNet18, and prints its test mIoU as JSON: FOLDER MANIFEST MINUTES ONNX."""

import base64
import io
import json
import sys
from pathlib import Path

import numpy as np
import segmentation_models_pytorch as smp
import torch
from PIL import Image
from timed_training import batches, splits_of
from torch.nn import functional
from torchvision import tv_tensors
from torchvision.transforms import v2

IGNORE = 255
STRIDE = 16
AS_INPUT = [
    v2.ToImage(),
    v2.ToDtype(torch.float32, scale=True),
    v2.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
]
AUGMENTED = v2.Compose(
    [
        v2.RandomResizedCrop((256, 320), (0.25, 0.9), (1.1, 1.4)),
        v2.RandomHorizontalFlip(),
        v2.ColorJitter(0.3, 0.25, 0.3),
        *AS_INPUT,
    ]
)


def sample(folder: Path, file: str, target: dict) -> tuple[Image.Image, torch.Tensor]:
    places = np.asarray(Image.open(io.BytesIO(base64.b64decode(target["mask"]))))
    return Image.open(folder / file).convert("RGB"), tv_tensors.Mask(
        np.array(target["ids"])[places]
    )


def main(folder: Path, manifest: str, minutes: float, onnx_file: str) -> None:
    torch.manual_seed(0)
    classes, splits = splits_of(manifest)
    model = smp.DeepLabV3Plus("tu-resnet18", classes=len(classes)).to(
        memory_format=torch.channels_last
    )
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3, weight_decay=0.05, fused=True)
    dice = smp.losses.DiceLoss("multiclass", ignore_index=IGNORE)
    for batch in batches(splits["train"], 8, minutes, optimizer):
        pairs = [AUGMENTED(*sample(folder, *own)) for own in batch]
        images, masks = map(torch.stack, zip(*pairs, strict=True))
        logits = model(images.to(memory_format=torch.channels_last)).contiguous()
        (
            functional.cross_entropy(logits, masks, ignore_index=IGNORE) + dice(logits, masks)
        ).backward()
        optimizer.step()
        optimizer.zero_grad()

    model.eval().requires_grad_(False)
    table = np.zeros((IGNORE + 1, len(classes)))
    for own in splits["test"]:
        image, mask = v2.Compose(AS_INPUT)(*sample(folder, *own))
        height, width = mask.shape
        padded = functional.pad(image, (0, -width % STRIDE, 0, -height % STRIDE))[None]
        np.add.at(table, (mask.numpy(), model(padded)[0, :, :height, :width].argmax(0).numpy()), 1)
    table = table[: len(classes)]
    ious = table.diagonal() / (table.sum(0) + table.sum(1) - table.diagonal())
    torch.onnx.export(model, (padded,), onnx_file, dynamo=False)
    print(json.dumps({"mIoU": np.nanmean(ious)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]), sys.argv[4])
