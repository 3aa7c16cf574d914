"""Prints the best rate of eager PyTorch for our networks, as JSON: FAMILY PRECISION..."""

import json
import sys
from collections.abc import Callable
from itertools import pairwise, product
from statistics import median
from time import perf_counter

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

BATCH = 8
WARMUP_STEPS = 2
SECONDS = 3

Step = Callable[[], None]


def conv(inputs: int, outputs: int) -> nn.Module:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


class Residual(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(3, 64, 3, 2, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(conv(64, 64), nn.ReLU(True), conv(64, 64)) for _ in range(4)
        )
        self.image = nn.Sequential(conv(64, 12), nn.PixelShuffle(2))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        x = self.first(images)
        for block in self.blocks:
            x = x + block(x)
        return images + self.image(x)


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = [32, 64, 128, 256, 256]
        self.downs = nn.ModuleList([nn.Sequential(nn.Conv2d(3, 32, 4, 2, 1), nn.LeakyReLU(0.2))])
        self.ups = nn.ModuleList()
        for level, (finer, coarser) in enumerate(pairwise(widths), 2):
            down = nn.Conv2d(finer, coarser, 4, 2, 1, bias=False)
            joined = coarser * (2 if level < len(widths) else 1)
            up = nn.ConvTranspose2d(joined, finer, 4, 2, 1, bias=False)
            self.downs.append(nn.Sequential(down, nn.BatchNorm2d(coarser), nn.LeakyReLU(0.2, True)))
            self.ups.insert(0, nn.Sequential(up, nn.BatchNorm2d(finer), nn.ReLU(True)))
        self.image = nn.Sequential(conv(64, 12), nn.PixelShuffle(2), nn.Tanh())

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        maps = [x := layer(x) for layer in self.downs]
        for layer, shortcut in zip(self.ups, maps[-2::-1], strict=True):
            x = torch.cat([layer(x), shortcut], 1)
        return self.image(x)


def critic() -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise([6, 32, 64, 128]):
        layers += [spectral_norm(nn.Conv2d(inputs, outputs, 4, 2, 1)), nn.LeakyReLU(0.2, True)]
    return nn.Sequential(*layers, spectral_norm(conv(128, 1)))


def step_of(family: str, precision: str, layout: torch.memory_format) -> Step:
    side = 64 if family == "residual" else 128
    source, target = (torch.randn(BATCH, 3, side, side).to(memory_format=layout) for _ in range(2))
    networks = [Residual()] if family == "residual" else [UNet(), critic()]
    network, *critics = (own.to(memory_format=layout) for own in networks)
    optimizers = [torch.optim.Adam(own.parameters(), 1e-4, fused=True) for own in networks]
    autocast = torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16")

    def update(number: int, loss: torch.Tensor) -> None:
        optimizers[number].zero_grad()
        loss.backward(inputs=list(networks[number].parameters()))
        optimizers[number].step()

    def step() -> None:
        with autocast:
            made = network(source)
            loss = functional.l1_loss(made, target)
            if critics:
                fake = torch.cat([source, made], 1)
                loss = loss - critics[0](fake).mean()
        update(0, loss)
        if critics:
            with autocast:
                both = torch.cat([torch.cat([source, target], 1), fake.detach()])
                of_real, of_fake = critics[0](both).chunk(2)
            update(1, (1 - of_real).relu().mean() + (1 + of_fake).relu().mean())

    return step


def images_per_second(step: Step) -> float:
    times: list[float] = []
    while sum(times[WARMUP_STEPS:]) < SECONDS:
        started = perf_counter()
        step()
        times.append(perf_counter() - started)
    return BATCH / median(times[WARMUP_STEPS:])


if __name__ == "__main__":
    family, *precisions = sys.argv[1:]
    ways = product(precisions, (torch.contiguous_format, torch.channels_last))
    rates = {way: images_per_second(step_of(family, *way)) for way in ways}
    print(
        json.dumps({"plain": rates["fp32", torch.contiguous_format], "best": max(rates.values())})
    )
