"""Trains DnCNN or Pix2Pix as usual, and exports it: FAMILY DATA MANIFEST MINUTES ONNX."""

import random
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from timed_training import batches, splits_of
from torch import nn
from torch.nn import functional

Pair = tuple[torch.Tensor, torch.Tensor]


class DnCnn(nn.Sequential):
    def __init__(self) -> None:
        middle = (
            (nn.Conv2d(64, 64, 3, padding=1, bias=False), nn.BatchNorm2d(64), nn.ReLU(True))
            for _ in range(15)
        )
        super().__init__(
            nn.Conv2d(3, 64, 3, padding=1),
            nn.ReLU(True),
            *(layer for block in middle for layer in block),
            nn.Conv2d(64, 3, 3, padding=1),
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x - super().forward(x)


class UNet(nn.Module):
    """One level, around the coarser ones."""

    def __init__(self, widths: list[int], is_outermost: bool = True) -> None:
        super().__init__()
        outer, inner, *deeper = widths
        down = [] if is_outermost else [nn.LeakyReLU(0.2)]
        down.append(nn.Conv2d(outer, inner, 4, 2, 1))
        if deeper:
            down += [] if is_outermost else [nn.BatchNorm2d(inner)]
            down.append(UNet(widths[1:], False))
        up = [nn.ReLU(), nn.ConvTranspose2d(inner * (2 if deeper else 1), outer, 4, 2, 1)]
        up.append(nn.Tanh() if is_outermost else nn.BatchNorm2d(outer))
        up += [nn.Dropout(0.5)] if deeper and outer == inner else []
        self.layers = nn.Sequential(*down, *up)
        self.is_outermost = is_outermost

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.layers(x) if self.is_outermost else torch.cat([x, self.layers(x)], 1)


def patch_gan() -> nn.Module:
    layers: list[nn.Module] = [nn.Conv2d(6, 64, 4, 2, 1), nn.LeakyReLU(0.2)]
    for width, stride in ((128, 2), (256, 2), (512, 1)):
        convolution = nn.Conv2d(width // 2, width, 4, stride, 1, bias=False)
        layers += [convolution, nn.BatchNorm2d(width), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers, nn.Conv2d(512, 1, 4, 1, 1))


def opened(file: Path) -> torch.Tensor:
    return torch.tensor(np.asarray(Image.open(file).convert("RGB"))).permute(2, 0, 1)


def cropped(pairs: list[Pair], side: int, enlarged: int = 0) -> list[torch.Tensor]:
    crops = []
    for pair in pairs:
        both = torch.stack(pair)
        both = functional.interpolate(both, enlarged, mode="bicubic") if enlarged else both
        top, left = (random.randint(0, own - side) for own in both.shape[2:])
        both = both[..., top : top + side, left : left + side]
        crops.append(both.flip(3) if random.random() < 0.5 else both)
    return list(torch.stack(crops, 1) / 127.5 - 1)


def dncnn(pairs: list[Pair], minutes: float) -> nn.Module:
    network = DnCnn()
    optimizer = torch.optim.Adam(network.parameters(), 1e-3)
    for batch in batches(pairs, 16, minutes, optimizer):
        noisy, clean = cropped(batch, 40)
        optimizer.zero_grad()
        functional.mse_loss(network(noisy), clean).backward()
        optimizer.step()
    return network.eval()


def pix2pix(pairs: list[Pair], minutes: float) -> nn.Module:
    network, critic = UNet([3, 64, 128, 256, 512, 512, 512, 512]), patch_gan()
    for weight in (*network.parameters(), *critic.parameters()):
        if weight.ndim == 4:
            nn.init.normal_(weight, std=0.02)
    optimizer, critics = (
        torch.optim.Adam(own.parameters(), 2e-4, (0.5, 0.999), fused=True)
        for own in (network, critic)
    )

    def loss(source: torch.Tensor, image: torch.Tensor, is_real: bool) -> torch.Tensor:
        logits = critic(torch.cat([source, image], 1))
        return functional.softplus(-logits if is_real else logits).mean()

    for batch in batches(pairs, 1, minutes, optimizer):
        critics.param_groups[0]["lr"] = optimizer.param_groups[0]["lr"]
        source, target = cropped(batch, 128, 143)
        made = network(source)
        critics.zero_grad()
        ((loss(source, target, True) + loss(source, made.detach(), False)) / 2).backward()
        critics.step()
        critic.requires_grad_(False)
        optimizer.zero_grad()
        (loss(source, made, True) + 100 * functional.l1_loss(made, target)).backward()
        optimizer.step()
        critic.requires_grad_(True)
    return network.eval()


def main(family: str, data: str, manifest: str, minutes: str, onnx_file: str) -> None:
    torch.manual_seed(0)
    random.seed(0)
    pairs = []
    for file, target in splits_of(manifest)[1]["train"]:
        whole = opened(Path(data, file))
        if "half" in target:
            left, right = whole.chunk(2, 2)
            pairs.append((left, right) if target["half"] == "left" else (right, left))
        else:
            pairs.append((whole, opened(Path(data, target["file"]))))
    network = {"dncnn": dncnn, "pix2pix": pix2pix}[family](pairs, float(minutes))
    options = {"input_names": ["x"], "dynamic_axes": {"x": {2: "height", 3: "width"}}}
    torch.onnx.export(network, (torch.zeros(1, 3, 128, 128),), onnx_file, dynamo=False, **options)


if __name__ == "__main__":
    main(*sys.argv[1:])
