"""Prints PyTorch's training rate for the light detector as JSON: BACKBONE SIZE BATCH PRECISION."""

import json
import sys

import timm
import torch
from torch import nn
from torch.nn import functional
from torch_speed import CLASSES, images_per_second

WIDTH = 96
LEVELS = 3
DEPTH = 2


def depthwise(kernel: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(WIDTH, WIDTH, kernel, stride, kernel // 2, groups=WIDTH, bias=False)


def pointwise(inputs: int = WIDTH) -> nn.Conv2d:
    return nn.Conv2d(inputs, WIDTH, 1, bias=False)


def normed(layer: nn.Module) -> nn.Module:
    return nn.Sequential(layer, nn.BatchNorm2d(WIDTH))


def separable() -> nn.Module:
    return nn.Sequential(normed(depthwise(5)), normed(pointwise()), nn.ReLU(inplace=True))


class Light(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.backbone = timm.create_model(name, features_only=True, out_indices=(2, 3, 4))
        del self.backbone.blocks[-1]  # the classifier's wide layer, which the detector lacks too
        widths = [x.shape[1] for x in self.maps(torch.zeros(2, 3, 64, 64))]
        self.lateral = nn.ModuleList(normed(pointwise(width)) for width in widths)
        self.after_descent = nn.ModuleList(separable() for _ in range(LEVELS - 1))
        self.ascent = nn.ModuleList(normed(depthwise(3, 2)) for _ in range(LEVELS - 1))
        self.after_ascent = nn.ModuleList(separable() for _ in range(LEVELS - 1))
        self.tower = nn.ModuleList(nn.Sequential(depthwise(3), pointwise()) for _ in range(DEPTH))
        self.norms = nn.ModuleList(nn.BatchNorm2d(WIDTH) for _ in range(DEPTH * LEVELS))
        self.offsets = nn.Conv2d(WIDTH, 4, 1)
        self.logits = nn.Conv2d(WIDTH, CLASSES, 1)

    def maps(self, images: torch.Tensor) -> list[torch.Tensor]:
        x = self.backbone.act1(self.backbone.bn1(self.backbone.conv_stem(images)))
        by_height = {}
        for stage in self.backbone.blocks:
            x = stage(x)
            by_height[x.shape[2]] = x
        return list(by_height.values())[-LEVELS:]

    def forward(self, images: torch.Tensor) -> list[torch.Tensor]:
        maps = [layer(x) for layer, x in zip(self.lateral, self.maps(images), strict=True)]
        for level in reversed(range(LEVELS - 1)):
            enlarged = functional.interpolate(maps[level + 1], scale_factor=2)
            maps[level] = self.after_descent[level](maps[level] + enlarged)
        for level in range(LEVELS - 1):
            merged = maps[level + 1] + self.ascent[level](maps[level])
            maps[level + 1] = self.after_ascent[level](merged)
        for step, layer in enumerate(self.tower):
            norms = self.norms[step * LEVELS : (step + 1) * LEVELS]
            maps = [norm(layer(x)).relu_() for norm, x in zip(norms, maps, strict=True)]
        heads = self.offsets, self.logits
        return [torch.cat([head(x).flatten(2) for x in maps], 2) for head in heads]


def loss_of(outputs: list[torch.Tensor]) -> torch.Tensor:
    offsets, logits = (x.float() for x in outputs)
    entropy = functional.binary_cross_entropy_with_logits(logits, torch.zeros_like(logits))
    return entropy + offsets.exp().mean()


if __name__ == "__main__":
    name, size, batch, precision = sys.argv[1:]
    model = Light(name)
    rate = images_per_second(model, model, loss_of, int(size), int(batch), precision)
    weights = sum(own.numel() for own in model.parameters())
    print(json.dumps({"images_per_second": rate, "weights": weights}))
