"""Converts PyTorch's and PaddleClas's weights to Paddleline's parameter names and shapes."""

import math
import re
from collections import defaultdict

import numpy as np
import paddle

from paddleline.models.model import Weights, layer_of

Layout = dict[str, tuple[int, ...]]

# From the names of Hugging Face's transformers to timm's, and from PyTorch's to Paddle's.
_RENAMES = {
    r"^(vit|dinov2)\.": "",
    r"^model\.backbone\.conv_encoder\.model\.": "",  # DETR's ResNet, as COCO left it
    r"^embeddings\.cls_token": "cls_token",
    r"^embeddings\.position_embeddings": "pos_embed",
    r"^embeddings\.patch_embeddings\.projection": "patch_embed.proj",
    r"^encoder\.layer\.": "blocks.",
    r"attention\.attention\.": "attn.",
    r"attention\.output\.dense": "attn.proj",
    r"intermediate\.dense": "mlp.fc1",
    r"output\.dense": "mlp.fc2",
    r"layernorm_before": "norm1",
    r"layernorm_after": "norm2",
    r"layer_scale(\d)\.lambda1": r"ls\1.gamma",
    r"^layernorm\.": "norm.",
    r"^classifier\.": "head.",
    r"running_mean$": "_mean",
    r"running_var$": "_variance",
}
# torchvision's MobileNetV3 has a batch-norm epsilon of 1e-3, where timm's has 1e-5.
_MOBILENET_V3_KEY = "features.1.block.0.1.running_var"
_EPSILON_GAP = 1e-3 - 1e-5
_UNUSED = ("num_batches_tracked", "mask_token")  # neither takes part in a prediction


def from_pytorch(tensors: Weights, layout: Layout) -> Weights:
    is_torchvision = any(key.startswith("features.0.") for key in tensors)
    epsilon_gap = _EPSILON_GAP if _is_torchvisions_mobilenet_v3(tensors) else 0
    ours: Weights = {}
    for key, values in tensors.items():
        if key.endswith("running_var") and epsilon_gap:
            values = values.astype(np.float32) + epsilon_gap
        if is_torchvision and key.endswith("layer_scale"):
            key, values = key.replace("layer_scale", "gamma"), values.ravel()
        for pattern, replacement in _RENAMES.items():
            key = re.sub(pattern, replacement, key)
        if not key.endswith(_UNUSED):
            ours[key] = values.T if values.ndim == 2 else values  # linear layers are transposed
    for key in [key for key in ours if ".attn.query." in key]:
        parts = [ours.pop(key.replace("query", part)) for part in ("query", "key", "value")]
        ours[key.replace("query", "qkv")] = np.concatenate(parts, axis=-1)
    if is_torchvision and not ours.keys() <= layout.keys():
        return _by_order(ours, layout)
    return reshaped(ours, layout)


def from_paddleclas(tensors: Weights, layout: Layout) -> Weights:
    return _by_order(_inference_weights(tensors), layout)


def _is_torchvisions_mobilenet_v3(tensors: Weights) -> bool:
    return _MOBILENET_V3_KEY in tensors and "classifier.3.weight" in tensors


def _by_order(tensors: Weights, layout: Layout) -> Weights:
    """For PaddleClas and torchvision, which name the layers of each family in their own way."""
    by_layer: dict[str, Weights] = defaultdict(dict)
    for key, values in tensors.items():
        by_layer[layer_of(key)][key.rpartition(".")[2]] = values
    our_layers = iter(dict.fromkeys(map(layer_of, layout)))
    ours: Weights = {}
    for their_layer, members in by_layer.items():
        layer = next(our_layers, f"{their_layer} (extra)")
        ours |= {f"{layer}.{name}".lstrip("."): values for name, values in members.items()}
    return reshaped(ours, layout)


def _inference_weights(tensors: Weights) -> Weights:
    """Drop what only training uses: a distillation's teacher, and a RecModel's head."""
    student = [key for key in tensors if key.startswith("Student.")]
    if student:
        tensors = {key.removeprefix("Student."): tensors[key] for key in student}
    if any(key.startswith("backbone.") for key in tensors):
        tensors = {key: values for key, values in tensors.items() if not key.startswith("head.")}
    return tensors


def reshaped(tensors: Weights, layout: Layout) -> Weights:
    """Convert between linear and 1 x 1 convolution weights, and resize position embeddings.

    Any other mismatch with `layout` is left for the caller to report.
    """
    return {
        key: _reshape(key, values.astype(np.float32, copy=False), layout.get(key, ()))
        for key, values in tensors.items()
    }


def _reshape(key: str, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if values.ndim == 2 and shape[2:] == (1, 1):  # a linear layer as a 1 x 1 convolution
        return values.T[..., None, None]
    if values.shape[2:] == (1, 1) and len(shape) == 2:
        return values[..., 0, 0].T
    if key == "pos_embed" and shape and values.shape[1] != shape[1]:
        return _resample_positions(values, math.isqrt(shape[1] - 1))
    return values


def _resample_positions(values: np.ndarray, side: int) -> np.ndarray:
    """Interpolate position embeddings to another image size. The first is the class token's."""
    old_side = math.isqrt(values.shape[1] - 1)
    width = values.shape[2]
    grid = values[:, -(old_side**2) :].reshape(1, old_side, old_side, width).transpose(0, 3, 1, 2)
    resized = paddle.nn.functional.interpolate(paddle.to_tensor(grid), [side, side], mode="bicubic")
    patches = resized.numpy().reshape(1, width, -1).transpose(0, 2, 1)
    return np.concatenate([values[:, :1], patches], axis=1)
