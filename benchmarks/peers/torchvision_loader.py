"""Prints ImageFolder's images per second: with the usual normalization, then without."""

import sys
from time import perf_counter

from torch.utils.data import DataLoader
from torchvision import datasets, transforms


def rate(folder: str, steps: list[object], batch: int, workers: int) -> float:
    images = datasets.ImageFolder(folder, transforms.Compose(steps))
    loader = DataLoader(images, batch, shuffle=True, num_workers=workers, persistent_workers=True)
    for _ in loader:  # starts the workers, and fills the file cache
        pass
    started = perf_counter()
    return sum(len(labels) for _, labels in loader) / (perf_counter() - started)


if __name__ == "__main__":
    size, batch, workers = map(int, sys.argv[2:])
    crop = [transforms.RandomResizedCrop(size), transforms.RandomHorizontalFlip()]
    normalize = transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    for ending in ([transforms.ToTensor(), normalize], [transforms.PILToTensor()]):
        print(rate(sys.argv[1], crop + ending, batch, workers))
