"""Exports one of timm's networks as the plain script does, to be timed: NETWORK SIZE OUT."""

import sys

import timm
import torch

if __name__ == "__main__":
    network, size, out = sys.argv[1:]
    model = timm.create_model(network, pretrained=True, num_classes=5).eval()
    example = torch.zeros(1, 3, int(size), int(size))
    torch.onnx.export(model, (example,), out, input_names=["images"], dynamo=False)
