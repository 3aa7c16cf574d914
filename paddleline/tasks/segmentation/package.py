"""A segmenter as one ONNX file. It cuts and paints tiles as `data/tiles.py` does."""

import math

import numpy as np

from paddleline.deploy.standalone import Values, names_of
from paddleline.models.graph_builder import Graph, Value, arange, column, interpolated, op
from paddleline.tasks.segmentation.data.params import Preprocessing
from paddleline.tasks.segmentation.data.part import SegmenterInfo
from paddleline.tasks.segmentation.data.tiles import OVERLAP
from paddleline.vision.images.params import STRIDE
from paddleline.vision.images.resize_graph import as_pixels, resized, resized_size
from paddleline.vision.package import PhotoPackage, photos_in, size_in

STRIP = 16  # rows that are painted at once, which bounds the memory


class _Axis:
    """The tiles along the rows, or along the columns."""

    def __init__(self, original: Value, length: Value, side: int) -> None:
        self._original = original
        self._length = length
        self._side = side
        cells = op.Max(op.Ceil((length - side) / STRIDE), 0)
        steps = op.Ceil(cells / max(1, math.floor((1 - OVERLAP) * side / STRIDE)))
        self._starts = STRIDE * op.Floor(arange(steps + 1) * cells / op.Max(steps, 1))
        self.count = op.Shape(self._starts)

    def pixels(self) -> Value:
        """For each tile, those of the scaled image that it sees. What is missing is mirrored."""
        starts = column(self._starts).to(np.int64)
        present = op.Min(self._length.to(np.int64) - starts, self._side)
        period = op.Max(2 * (present - 1), 1)
        places = op.Mod(np.arange(self._side), period)
        return starts + op.Where(places < present, places, period - places)

    def places(self, cells: Value) -> Value:
        """Where each pixel of the original lies among the cells of all tiles, side by side."""
        middles = (self._starts[:-1] + self._side + self._starts[1:]) / 2
        seams = op.Concat([0], op.Round(middles * self._original / self._length), axis=0)
        pixels = arange(self._original)
        owners = op.ReduceSum((column(pixels) >= seams).to(np.int64), [1], keepdims=0) - 1
        in_tile = (pixels + 0.5) * self._length / self._original - self._starts[owners]
        own = op.Clip(in_tile * cells / self._side - 0.5, 0, cells - 1)
        return own + owners.to(np.float32) * cells


class MaskPackage(PhotoPackage):
    has_tiles = True

    def resized_size(self, size: Value, rules: Preprocessing) -> Value:
        is_tiled = (size > rules.whole_up_to).any()
        fitted = resized_size(size, rules)
        return op.Where(is_tiled, op.Max(op.Round(size * rules.scale), 1), fitted)

    def model_inputs(self, graph: Graph, info: SegmenterInfo) -> Values:
        rules, size = info.preprocessing, size_in(graph)
        interpolation = "bilinear" if rules.backend == "fast" else "area"
        wanted = self.resized_size(size, rules)
        image = as_pixels(resized(photos_in(graph), size, wanted, rules, interpolation))[0]
        down, across = self._axes(size, rules)
        tiles = op.Gather(image[down.pixels()], across.pixels(), axis=2)
        return {
            "images": op.Reshape(op.Transpose(tiles, perm=[0, 2, 1, 3, 4]), [-1, *rules.shape, 3])
        }

    def answer(self, graph: Graph, outputs: Values, info: SegmenterInfo) -> Values:
        size = size_in(graph)
        down, across = self._axes(size, info.preprocessing)
        shape = op.Shape(outputs["logits"])
        tiles = op.Reshape(
            outputs["logits"], op.Concat(down.count, across.count, shape[1:], axis=0)
        )
        whole = op.Concat(down.count * shape[2], across.count * shape[3], shape[1:2], axis=0)
        logits = op.Reshape(op.Transpose(tiles, perm=[0, 3, 1, 4, 2]), whole)
        rows, columns = down.places(shape[2].to(np.float32)), across.places(shape[3].to(np.float32))
        height, width = (size[axis : axis + 1].to(np.int64) for axis in (0, 1))

        def paint(strip: Value, counts: Value) -> list[Value]:
            lines = interpolated(logits, rows[strip * STRIP : (strip + 1) * STRIP], -3)
            enlarged = interpolated(op.Transpose(lines, perm=[1, 0, 2]), columns, -3)
            ids = op.Transpose(op.ArgMax(enlarged, axis=2, keepdims=0))
            flat = op.Reshape(ids, [-1])
            counts = op.ScatterElements(counts, flat, 0 * flat + 1, reduction="add")
            missing = op.Concat([0], STRIP - op.Shape(ids)[:1], axis=0)
            return [counts, op.Pad(ids.to(np.uint8), missing, None, [0])]

        none = graph.value(np.zeros(len(info.classes), np.int64))
        counts, strips = graph.loop(op.Ceil(size[0] / STRIP).to(np.int64), paint, none)
        return {
            "areas": counts.to(np.float64) / (height * width).to(np.float64),
            "classes": names_of(graph, info),
            "mask": op.Reshape(strips, op.Concat([-1], width, axis=0))[:height],
        }

    def _axes(self, size: Value, rules: Preprocessing) -> list[_Axis]:
        scaled = self.resized_size(size, rules)
        return [_Axis(size[axis], scaled[axis], rules.shape[axis]) for axis in (0, 1)]


PART = MaskPackage()
