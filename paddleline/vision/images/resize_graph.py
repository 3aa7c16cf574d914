"""The resize and the crop as an ONNX graph, for callers that have neither PIL nor OpenCV."""

import onnx
from onnx import compose, parser, version_converter

from paddleline.config.preprocess import Preprocessing

OPSET = 18  # the first whose Resize antialiases
# ONNX has no Lanczos or area filter, so those get the nearest that it has.
_MODES = {"nearest": "nearest", "bilinear": "linear", "area": "linear"}


def resize_graph(rules: Preprocessing) -> onnx.ModelProto:
    """From uint8 RGB images (N, H, W, 3) of any one size, to the model's input."""
    is_pil, mode = rules.backend == "pil", _MODES.get(rules.interpolation, "cubic")
    smooths = int(mode != "nearest" and (is_pil or rules.interpolation == "area"))
    reference = "ReduceMin(sides)" if rules.fit == "crop" else "Identity(sides)"
    return parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": {OPSET}]>
        resize (uint8[N, H, W, 3] photos) => (uint8[N, {rules.size}, {rules.size}, 3] views)
        <float short = {{{rules.short_side}}}, float size = {{{rules.size}}}, float two = {{2}},
         float black = {{0}}, float white = {{255}}, int64 length = {{{rules.size}}},
         int64[2] axes = {{2, 3}}>
        {{
            floats = Cast<to = 1>(photos)
            # ONNX Runtime would move a Transpose past the Resize, and then lack its kernel.
            pixels = Einsum<equation = "nhwc->nchw">(floats)
            shape = Shape<start = 2>(pixels)
            sides = Cast<to = 1>(shape)
            reference = {reference}
            stretched = Mul(sides, short)
            exact = Div(stretched, reference)
            wanted = {"Floor" if is_pil else "Round"}(exact)
            whole = Cast<to = 7>(wanted)
            leading = Shape<end = 2>(pixels)
            sizes = Concat<axis = 0>(leading, whole)
            resized = Resize<
                mode = "{mode}", antialias = {smooths}, exclude_outside = {smooths},
                cubic_coeff_a = {-0.5 if is_pil else -0.75},
                nearest_mode = "{"round_prefer_ceil" if is_pil else "floor"}",
                coordinate_transformation_mode = "{_coordinates(is_pil, mode)}"
            >(pixels, , , sizes)
            spare = Sub(wanted, size)
            half = Div(spare, two)
            margin = {"Round" if is_pil else "Floor"}(half)
            starts = Cast<to = 7>(margin)
            ends = Add(starts, length)
            cropped = Slice(resized, starts, ends, axes)
            rounded = Round(cropped)
            clipped = Clip(rounded, black, white)
            bytes = Cast<to = 2>(clipped)
            views = Transpose<perm = [0, 2, 3, 1]>(bytes)
        }}
    """)


def with_resize(model: onnx.ModelProto, rules: Preprocessing) -> onnx.ModelProto:
    """One graph from photos to logits."""
    model = version_converter.convert_version(model, OPSET)
    front = compose.add_prefix(resize_graph(rules), "resize.", rename_inputs=False)
    front.ir_version = model.ir_version
    return compose.merge_models(front, model, [(front.graph.output[0].name, "images")])


def _coordinates(is_pil: bool, mode: str) -> str:
    return "asymmetric" if mode == "nearest" and not is_pil else "half_pixel"
