"""The evaluation view as an ONNX graph, for callers that have neither PIL nor OpenCV.

A size is a float tensor of a height and a width. Planes are floats, as (N, 3, height, width).
"""

import numpy as np
import onnx

from paddleline.models.graph_builder import Graph, Value, arange, column, interpolated, op
from paddleline.vision.images.params import Preprocessing
from paddleline.vision.images.resize import MAX_ASPECT

# ONNX has no Lanczos filter, and none like PIL's box. Those get the nearest that it has.
_MODES = {"nearest": "nearest", "bilinear": "linear", "area": "linear"}
_POWERS_OF_TWO = 2.0 ** np.arange(12)
_SIDES = [2, 3]


def resize_graph(rules: Preprocessing, model: onnx.ModelProto | None = None) -> onnx.ModelProto:
    """From uint8 RGB images (N, H, W, 3) of any one size, to the model's input or its outputs."""
    graph = Graph()
    photos = graph.input("photos", np.uint8, ["N", "H", "W", 3])
    views = evaluation_views(photos, size_of(photos), rules)
    if not model:
        return graph.model({"views": views}, {"views": ["N", *rules.shape, 3]})
    outputs = graph.call(model, {"images": views})
    return graph.model(outputs, dict.fromkeys(outputs, ("N", -1)))


def size_of(photos: Value) -> Value:
    return op.Shape(photos)[1:3].to(np.float32)


def evaluation_views(photos: Value, size: Value, rules: Preprocessing) -> Value:
    """`size` is that of the originals, which a JPEG's decoder may have halved."""
    if rules.fit == "crop":
        photos, size = _without_long_ends(photos, size, rules)
    wanted = resized_size(size, rules)
    planes = resized(photos, size, wanted, rules, rules.interpolation)
    starts = margins(op.Abs(wanted - rules.shape), rules).to(np.int64)
    if rules.fit != "letterbox":
        return as_pixels(op.Slice(planes, starts, starts + rules.shape, _SIDES))
    bars = op.Concat(starts, rules.shape - wanted.to(np.int64) - starts, axis=0)
    colour = np.reshape(rules.mean_colour, (3, 1, 1))  # Pad fills in one number, not a colour
    return as_pixels(op.Pad(planes - colour, bars, None, _SIDES) + colour)


def resized_size(size: Value, rules: Preprocessing) -> Value:
    """As `Preprocessing.resized_shape`."""
    frame = size.graph.value(rules.frame, np.float32)
    if rules.fit == "stretch":
        return frame
    binding = (op.ArgMax if rules.fit == "crop" else op.ArgMin)(frame / size)
    # It multiplies before it divides, so that the side which meets the frame comes out whole.
    exact = size * frame[binding] / size[binding]
    return op.Max((op.Floor if rules.backend == "pil" else op.Round)(exact), 1)


def margins(spare: Value, rules: Preprocessing) -> Value:
    """Above and to the left of a centred rectangle."""
    return (op.Round if rules.backend == "pil" else op.Floor)(spare / 2)


def resized(
    photos: Value, size: Value, wanted: Value, rules: Preprocessing, interpolation: str
) -> Value:
    # ONNX Runtime would move a Transpose past the Resize, and then lack its kernel.
    planes = op.Einsum(photos.to(np.float32), equation="nhwc->nchw")
    scales = None
    if rules.backend == "fast":
        planes, scales = _halved(planes, size, wanted)
    is_pil = rules.backend == "pil"
    if interpolation == "area" and not is_pil:
        return _by_area(planes, wanted, scales or wanted / size)
    mode = _MODES.get(interpolation, "cubic")
    if mode == "cubic" and not is_pil:
        return _cubic(planes, wanted, scales or wanted / size)
    smooths = int(is_pil and mode != "nearest")
    is_asymmetric = mode == "nearest" and not is_pil
    options = {
        "mode": mode,
        "antialias": smooths,
        "exclude_outside": smooths,
        "cubic_coeff_a": -0.5,
        "nearest_mode": "round_prefer_ceil" if is_pil else "floor",
        "coordinate_transformation_mode": "asymmetric" if is_asymmetric else "half_pixel",
    }
    whole = wanted.to(np.int64)
    if not scales:
        return op.Resize(
            planes, None, None, op.Concat(op.Shape(planes)[:2], whole, axis=0), **options
        )
    surely = op.Concat([1, 1], scales * 1.000001, axis=0)  # so that no side is rounded down
    return op.Slice(op.Resize(planes, None, surely, **options), [0, 0], whole, _SIDES)


def as_pixels(planes: Value) -> Value:
    return op.Transpose(op.Clip(op.Round(planes), 0, 255).to(np.uint8), perm=[0, 2, 3, 1])


def _without_long_ends(photos: Value, size: Value, rules: Preprocessing) -> tuple[Value, Value]:
    own = size_of(photos)
    kept = op.Min(own, op.Ceil(MAX_ASPECT * own[[1, 0]] * rules.frame / rules.frame[::-1]))
    starts = margins(own - kept, rules).to(np.int64)
    middle = op.Slice(photos, starts, starts + kept.to(np.int64), [1, 2])
    return middle, op.Where((kept < own).any(), kept, size)


def _halved(planes: Value, size: Value, wanted: Value) -> tuple[Value, Value]:
    """As `Reduced.resized` halves them, with the scales that are left to apply."""
    sides = op.Shape(planes)[2:].to(np.float32)
    done = _power_of_two_within(1.5 * op.ReduceMin(size / sides))
    whole_factor = op.Max(_power_of_two_within(op.ReduceMin(size / wanted)), done)
    factor = whole_factor / done
    squares = op.Ceil(sides / factor)
    borders = op.Concat([0, 0], squares * factor - sides, axis=0).to(np.int64)
    form = op.Concat([-1, 3], squares[:1], factor, squares[1:], factor, axis=0).to(np.int64)
    tiled = op.Reshape(op.Pad(planes, borders, None, _SIDES, mode="edge"), form)
    means = op.ReduceMean(op.ReduceMean(tiled, [3], keepdims=0), [4], keepdims=0)
    scales = wanted / (size / whole_factor)
    # OpenCV only copies an image if neither of its sides would change.
    changes = (op.Abs(op.Round(squares * scales) - squares) > 0).any()
    return op.Floor(means + 0.5), op.Where(changes, scales, [1.0, 1.0])


def _power_of_two_within(limit: Value) -> Value:
    return op.ReduceMax(op.Where(limit >= _POWERS_OF_TWO, _POWERS_OF_TWO, 1.0))


def _cubic(planes: Value, wanted: Value, scales: Value) -> Value:
    """As OpenCV's. ONNX Runtime's own takes twice as long as a whole ResNet18."""
    for axis in (-2, -1):
        last = op.Shape(planes)[axis] - 1
        places = (arange(wanted[axis]) + 0.5) / scales[axis] - 0.5
        taps = []
        for step in (-1, 0, 1, 2):
            source = op.Floor(places) + step
            x = op.Abs(places - source)
            weights = (
                (1.25 * x - 2.25) * x * x + 1
                if step in (0, 1)
                else -0.75 * (x - 1) * (x - 2) * (x - 2)
            )
            own = op.Gather(planes, op.Clip(source.to(np.int64), 0, last), axis=axis)
            taps.append(own * (column(weights) if axis == -2 else weights))
        planes = op.Sum(*taps)
    return planes


def _by_area(planes: Value, wanted: Value, scales: Value) -> Value:
    """Each pixel is the mean of what it covers: the rise of the running sum between its edges."""
    for axis in (-2, -1):
        length = op.Shape(planes)[axis].to(np.float32)
        edges = op.Min(arange(wanted[axis] + 1) / scales[axis], length)
        sums = op.CumSum(op.Pad(planes, [1, 0], None, [axis]), axis)
        starts, ends = edges[:-1], edges[1:]
        widths = column(ends - starts) if axis == -2 else ends - starts
        planes = (interpolated(sums, ends, axis) - interpolated(sums, starts, axis)) / widths
    return planes
