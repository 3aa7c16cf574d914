"""The plain script: fine-tunes one of timm's networks, and exports its last epoch to ONNX.

Arguments: NETWORK FOLDER MANIFEST SEED OUT [EPOCHS]. It prints its top-1 on the manifest's test.
"""

import json
import sys
from pathlib import Path

import timm
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

SIZE = 160
BATCH = 32
LR = 1e-3
WORKERS = 2


class Photos(Dataset):
    def __init__(self, rows: list[tuple[Path, int]], steps: list[object]) -> None:
        self.rows = rows
        self.transform = transforms.Compose(steps)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        file, label = self.rows[index]
        return self.transform(Image.open(file).convert("RGB")), label


def main(network: str, folder: Path, manifest: Path, seed: int, out: Path, epochs: int = 8) -> None:
    torch.manual_seed(seed)
    heading, *samples = map(json.loads, manifest.read_text().splitlines())
    model = timm.create_model(network, pretrained=True, num_classes=len(heading["classes"]))
    for tensor in model.get_classifier().parameters():
        torch.nn.init.zeros_(tensor)
    model.to(memory_format=torch.channels_last)

    def photos(split: str, *steps: object) -> Photos:
        rows = [(folder / file, labels[0]) for file, _, own, labels in samples if own == split]
        normalize = transforms.Normalize(model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
        return Photos(rows, [*steps, transforms.ToTensor(), normalize])

    bicubic = transforms.InterpolationMode.BICUBIC
    crop = transforms.RandomResizedCrop(SIZE, (0.35, 1), interpolation=bicubic)
    train = photos("train", crop, transforms.RandomHorizontalFlip())
    test = photos(
        "test", transforms.Resize(round(1.1 * SIZE), bicubic), transforms.CenterCrop(SIZE)
    )
    batches = DataLoader(
        train, BATCH, shuffle=True, drop_last=True, num_workers=WORKERS, persistent_workers=True
    )
    optimizer = torch.optim.AdamW(model.parameters(), LR, weight_decay=0.05, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimizer, LR, total_steps=epochs * len(batches))
    # PyTorch trains the depthwise networks more slowly in bf16.
    bf16 = network.startswith("resnet") and torch.cpu._is_avx512_bf16_supported()
    for _ in range(epochs):
        for images, labels in batches:
            with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
                logits = model(images.contiguous(memory_format=torch.channels_last))
                loss = torch.nn.functional.cross_entropy(logits, labels, label_smoothing=0.1)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            rates.step()

    model.eval()
    with torch.no_grad():
        hits = [model(images).argmax(1) == labels for images, labels in DataLoader(test, 64)]
    example = torch.zeros(1, 3, SIZE, SIZE)
    model.to(memory_format=torch.contiguous_format)
    torch.onnx.export(model, (example,), out, input_names=["images"], dynamo=False)
    print(json.dumps({"top1": torch.cat(hits).float().mean().item()}))


if __name__ == "__main__":
    network, folder, manifest, seed, out, *epochs = sys.argv[1:]
    main(network, Path(folder), Path(manifest), int(seed), Path(out), *map(int, epochs))
