"""What a pretrained ResNet18 sees in images. It runs as ONNX, as scoring must not need Paddle."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import islice, product

import numpy as np
from safetensors.numpy import load_file

from paddleline.data.tensors import Floats
from paddleline.errors import UserError
from paddleline.generative.pictures import resized, with_channels
from paddleline.models.graph_builder import Graph, Value, op
from paddleline.models.hub import HubRepository
from paddleline.models.runtime import Runtime
from paddleline.threads import thread_limit
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.params import Preprocessing

NETWORK = "timm/resnet18.a1_in1k"
SIDE = 128
SMALL_SIDE = 64  # for models of up to half that, at a quarter of the cost
BATCH_SIZE = 16


def features(images: Iterable[Pixels], nominal_size: int) -> Floats:
    """The pooled last map of each. `nominal_size` is that of the model which is being scored."""
    side = SMALL_SIDE if 2 * nominal_size <= SMALL_SIDE else SIDE
    views = (with_channels(resized(image, (side, side)), 3) for image in images)
    batches = iter(lambda: list(islice(views, BATCH_SIZE)), [])
    return np.concatenate([_network()(np.stack(batch)) for batch in batches])


@cache
def _network() -> Runtime:
    try:
        file = HubRepository(NETWORK).file("model.safetensors")
    except Exception as error:  # the client's own errors, and those of its HTTP library
        raise UserError(
            f"KID needs {NETWORK}, which cannot be downloaded ({str(error).splitlines()[0]}). "
            "Check the network, and run again."
        ) from None
    graph, usual = Graph(), Preprocessing()
    pixels = graph.input("images", np.uint8, [-1, -1, -1, 3]).to(np.float32)
    planes = op.Transpose((pixels / 255 - usual.mean) / usual.std, perm=[0, 3, 1, 2])
    model = graph.model({"features": _resnet18(planes, load_file(file))}, {"features": None})
    return Runtime(model.SerializeToString(), thread_limit())


def _resnet18(x: Value, weights: Mapping[str, np.ndarray]) -> Value:
    def conv_bn(x: Value, conv: str, norm: str, stride: int) -> Value:
        filters = weights[f"{conv}.weight"]
        x = op.Conv(x, filters, strides=[stride] * 2, pads=[filters.shape[-1] // 2] * 4)
        keys = "weight", "bias", "running_mean", "running_var"
        return op.BatchNormalization(x, *(weights[f"{norm}.{key}"] for key in keys))

    x = op.Relu(conv_bn(x, "conv1", "bn1", 2))
    x = op.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, number in product(range(1, 5), range(2)):
        block, stride = f"layer{stage}.{number}", 2 if stage > 1 and not number else 1
        y = op.Relu(conv_bn(x, f"{block}.conv1", f"{block}.bn1", stride))
        if stride > 1:
            x = conv_bn(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = op.Relu(x + conv_bn(y, f"{block}.conv2", f"{block}.bn2", 1))
    return op.Flatten(op.GlobalAveragePool(x))
