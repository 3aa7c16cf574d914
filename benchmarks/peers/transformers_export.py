"""Exports a classifier as the plain script does, to be timed: NAME CLASSES OUT."""

import sys

import torch
import transformers

if __name__ == "__main__":
    name, classes, out = sys.argv[1:]
    load = transformers.AutoModelForSequenceClassification.from_pretrained
    model = load(name, num_labels=int(classes)).eval().requires_grad_(False)
    names = ["input_ids", "attention_mask"]
    axes = {key: {0: "texts", 1: "tokens"} for key in names}
    mask = torch.tensor([[1] * 12, [1] * 8 + [0] * 4])
    torch.onnx.export(model, (mask, mask), out, input_names=names, dynamic_axes=axes, dynamo=False)
