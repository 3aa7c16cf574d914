"""Mixup, CutMix and FMix: each image of a batch is blended with another, and so is its target."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from paddleline.data.tensors import Floats
from paddleline.vision.images.augment_params import AugmentParams

FMIX_DECAY = 3  # how fast the mask's spectrum falls off; the paper's value


def mix_batch(
    images: NDArray[np.uint8], targets: Floats, params: AugmentParams, random: Generator
) -> tuple[NDArray[np.uint8], Floats]:
    """Apply at most one of the three, chosen by their chances."""
    choice = random.random()
    mixers = (params.mixup, mixup_mask), (params.cutmix, cutmix_mask), (params.fmix, fmix_mask)
    for mixer, make_mask in mixers:
        choice -= mixer.chance
        if choice < 0:
            mask = make_mask(images.shape[1:3], random.beta(mixer.alpha, mixer.alpha), random)
            partner = random.permutation(len(images))
            kept = mask.mean()  # not the share that was drawn: a box may hang over the edge
            mixed = images * mask[..., None] + images[partner] * (1 - mask[..., None])
            # Whole levels are close enough, and a quarter of the size to send to a GPU.
            return mixed.round().astype(np.uint8), kept * targets + (1 - kept) * targets[partner]
    return images, targets


def mixup_mask(shape: tuple[int, ...], keep: float, random: Generator) -> Floats:
    return np.full(shape, keep, np.float32)


def cutmix_mask(shape: tuple[int, ...], keep: float, random: Generator) -> Floats:
    box = []
    for side in shape:
        length = round(side * np.sqrt(1 - keep))
        start = random.integers(side) - length // 2
        box.append(slice(max(0, start), start + length))
    mask = np.ones(shape, np.float32)
    mask[tuple(box)] = 0
    return mask


def fmix_mask(shape: tuple[int, ...], keep: float, random: Generator) -> Floats:
    """The highest pixels of low-frequency noise (Harris et al., 2020)."""
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    noise = random.normal(size=frequency.shape) + 1j * random.normal(size=frequency.shape)
    field = np.fft.irfft2(noise / np.maximum(frequency, 1 / max(shape)) ** FMIX_DECAY, shape)
    mask = np.zeros(field.size, np.float32)
    mask[np.argsort(-field, axis=None)[: round(keep * field.size)]] = 1
    return mask.reshape(shape)
