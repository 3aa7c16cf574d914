"""Fine-tunes timm's ResNet18, after any pruning, and prints its last epoch's top-1 as JSON.

Its one argument is a `Job`, as JSON.
"""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path

import timm
import torch
import torch_pruning
from safetensors.torch import load_file
from timm.optim import param_groups_weight_decay
from torch.utils.data import DataLoader, Subset
from torchvision import datasets, transforms

BATCH = 32
WARMUP = 0.15
WORKERS = 2


@dataclass(frozen=True)
class Job:
    folder: str  # with train/ and val/
    seed: int
    epochs: int
    lr: float
    size: int = 160
    bf16: bool = True  # where the processor has it
    one_cycle: bool = False  # else a linear warm-up and a cosine, as in Paddleline
    weights: str | None = None  # a Paddleline model's
    manifest: str | None = None  # train only on its train split
    macs: float = 1


def loaders(job: Job) -> tuple[DataLoader, DataLoader]:
    bicubic = transforms.InterpolationMode.BICUBIC
    floats = (
        transforms.ToTensor(),
        transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    )
    crop = transforms.RandomResizedCrop(job.size, (0.35, 1), interpolation=bicubic)
    centre = transforms.Resize(round(1.1 * job.size), bicubic), transforms.CenterCrop(job.size)
    steps = {"train": (crop, transforms.RandomHorizontalFlip()), "val": centre}
    train, val = (
        datasets.ImageFolder(Path(job.folder, split), transforms.Compose([*own, *floats]))
        for split, own in steps.items()
    )
    if job.manifest:
        rows = map(json.loads, Path(job.manifest).read_text().splitlines()[1:])
        kept = {str(Path(job.folder, file)) for file, _, split, _ in rows if split == "train"}
        train = Subset(train, [i for i, (file, _) in enumerate(train.samples) if file in kept])
    options = {"num_workers": WORKERS, "persistent_workers": True}
    return DataLoader(train, BATCH, True, drop_last=True, **options), DataLoader(val, 64, **options)


def load_paddleline(model: torch.nn.Module, file: str) -> None:
    weights = {
        key.replace("._mean", ".running_mean").replace("._variance", ".running_var"): values
        for key, values in load_file(file).items()
    }
    model.load_state_dict(weights | {"fc.weight": weights["fc.weight"].T})


def prune(model: torch.nn.Module, job: Job) -> float:
    """With FPGM, in small steps until the budget is met. Returns the share of MACs left."""
    example = torch.zeros(1, 3, job.size, job.size)
    pruner = torch_pruning.pruner.BasePruner(
        model.eval(), example, torch_pruning.importance.FPGMImportance(), pruning_ratio=1.0,
        iterative_steps=100, ignored_layers=[model.fc],
    )  # fmt: skip
    left = full = torch_pruning.utils.count_ops_and_params(model, example)[0]
    while left > job.macs * full:
        pruner.step()
        left = torch_pruning.utils.count_ops_and_params(model, example)[0]
    return left / full


def schedule(job: Job, optimizer: torch.optim.Optimizer, steps: int) -> object:
    def share(step: int) -> float:
        done = step / steps
        if done < WARMUP:
            return done / WARMUP
        return (1 + math.cos(math.pi * (done - WARMUP) / (1 - WARMUP))) / 2

    if job.one_cycle:
        return torch.optim.lr_scheduler.OneCycleLR(optimizer, job.lr, total_steps=steps)
    return torch.optim.lr_scheduler.LambdaLR(optimizer, share)


def main(job: Job) -> None:
    torch.manual_seed(job.seed)
    train, val = loaders(job)
    model = timm.create_model(
        "resnet18.a1_in1k", not job.weights, num_classes=len(val.dataset.classes)
    )
    if job.weights:
        load_paddleline(model, job.weights)
    macs = prune(model, job) if job.macs < 1 else 1
    model.to(memory_format=torch.channels_last).train()
    optimizer = torch.optim.AdamW(param_groups_weight_decay(model, 0.05), job.lr, fused=True)
    rates = schedule(job, optimizer, job.epochs * len(train))
    bf16 = job.bf16 and torch.cpu._is_avx512_bf16_supported()

    def logits(images: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            return model(images.contiguous(memory_format=torch.channels_last)).float()

    for _ in range(job.epochs):
        for images, labels in train:
            torch.nn.functional.cross_entropy(
                logits(images), labels, label_smoothing=0.1
            ).backward()
            optimizer.step()
            optimizer.zero_grad()
            rates.step()
    model.eval()
    with torch.no_grad():
        right = sum((logits(images).argmax(1) == labels).sum().item() for images, labels in val)
    print(json.dumps({"top1": right / len(val.dataset), "macs": macs}))


if __name__ == "__main__":
    main(Job(**json.loads(sys.argv[1])))
