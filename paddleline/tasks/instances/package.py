"""A detector's ONNX file, which also gives each object's mask in COCO's run-length form."""

import numpy as np

from paddleline.deploy.standalone import Values
from paddleline.models.graph_builder import Graph, Value, arange, column, interpolated, op
from paddleline.tasks.detection.data.part import DetectorInfo
from paddleline.tasks.detection.package import BoxPackage
from paddleline.vision.package import size_in

_DIGITS = 32 ** np.arange(7)  # of five bits each, which are enough for any image


class InstancePackage(BoxPackage):
    def objects(self, graph: Graph, found: Values, info: DetectorInfo) -> Values:
        """`boxes.mask` has the characters of each object's `counts`, and a space after each."""
        size = size_in(graph).to(np.int64)

        def add(row: Value, text: Value) -> list[Value]:
            corners = op.Floor(found["boxes"][row].to(np.float32) + 0.5)
            inside = _inside(found["masks"][row], found["frames"][row], corners)
            counts = _characters(_runs(inside, corners.to(np.int64), size))
            return [op.Concat(text, counts, [ord(" ")], axis=0)]

        (text,) = graph.loop(op.Size(found["scores"]), add, graph.value([], np.uint8))
        return super().objects(graph, found, info) | {"boxes.mask": text}


def _inside(stencil: Value, frame: Value, corners: Value) -> Value:
    """For the pixels between the corners, by column."""
    for axis in (-1, -2):
        start, end = -1 - axis, 1 - axis  # their places in a box
        centres = op.Range(corners[start], corners[end], 1) + 0.5
        cells = op.Shape(stencil)[axis].to(np.float32)
        places = (centres - frame[start]) * cells / (frame[end] - frame[start]) - 0.5
        stencil = interpolated(stencil, places, axis)
    return op.Transpose(stencil > 0.5)


def _runs(inside: Value, corners: Value, size: Value) -> Value:
    above_and_below = op.Concat(corners[1:2], size[:1] - corners[3:], axis=0)
    pixels = op.Flatten(op.Pad(inside.to(np.uint8), above_and_below, None, [1]), axis=0)[0]
    before, after = (op.Pad(pixels, ends).to(bool) for ends in ([1, 0], [0, 1]))
    edges = op.NonZero(op.Xor(before, after))[0] + corners[0] * size[0]
    total = op.ReduceProd(size)
    ends = op.Concat([0], op.Compress(edges, edges < total), total, axis=0)
    return ends[1:] - ends[:-1]


def _characters(runs: Value) -> Value:
    """From the fourth on, a run is given as a difference. A character holds five bits."""
    places = arange(op.Size(runs))
    numbers = column(runs - op.Where(places > 2, runs[op.Max(places - 2, 0)], 0))
    shifted = (numbers - numbers % _DIGITS) / _DIGITS
    goes_on = ((shifted < -16) | (shifted >= 16)).to(np.int64)
    is_used = op.CumSum(1 - goes_on, 1, exclusive=1) < 1
    return op.Compress(shifted % 32 + 32 * goes_on + 48, op.Reshape(is_used, [-1])).to(np.uint8)


PART = InstancePackage()
