"""The evaluation view as an ONNX graph, for callers that have neither PIL nor OpenCV."""

from collections.abc import Iterable

import onnx
from onnx import compose, parser, version_converter

from paddleline.vision.images.params import Preprocessing

OPSET = 18  # the first whose Resize antialiases
# ONNX has no Lanczos or area filter, so those get the nearest that it has.
_MODES = {"nearest": "nearest", "bilinear": "linear", "area": "linear"}


def resize_graph(rules: Preprocessing) -> onnx.ModelProto:
    """From uint8 RGB images (N, H, W, 3) of any one size, to the model's input."""
    is_pil = rules.backend == "pil"
    mode = _MODES.get(rules.interpolation, "cubic")
    smooths = int(mode != "nearest" and (is_pil or rules.interpolation == "area"))
    height, width = rules.shape
    return parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": {OPSET}]>
        resize (uint8[N, H, W, 3] photos) => (uint8[N, {height}, {width}, 3] views)
        <float[2] frame = {_listed(rules.frame)}, float[2] size = {_listed(rules.shape)},
         int64[2] lengths = {_listed(rules.shape)}, int64[2] axes = {{2, 3}},
         float[3, 1, 1] bars = {_listed(rules.mean_colour)},
         float one = {{1}}, float two = {{2}}, float black = {{0}}, float white = {{255}}>
        {{
            floats = Cast<to = 1>(photos)
            # ONNX Runtime would move a Transpose past the Resize, and then lack its kernel.
            pixels = Einsum<equation = "nhwc->nchw">(floats)
            shape = Shape<start = 2>(pixels)
            sides = Cast<to = 1>(shape)
            {_exact_sides(rules)}
            nearly = {"Floor" if is_pil else "Round"}(exact)
            wanted = Max(nearly, one)
            whole = Cast<to = 7>(wanted)
            leading = Shape<end = 2>(pixels)
            sizes = Concat<axis = 0>(leading, whole)
            resized = Resize<
                mode = "{mode}", antialias = {smooths}, exclude_outside = {smooths},
                cubic_coeff_a = {-0.5 if is_pil else -0.75},
                nearest_mode = "{"round_prefer_ceil" if is_pil else "floor"}",
                coordinate_transformation_mode = "{_coordinates(is_pil, mode)}"
            >(pixels, , , sizes)
            difference = Sub(wanted, size)
            spare = Abs(difference)
            half = Div(spare, two)
            margin = {"Round" if is_pil else "Floor"}(half)
            starts = Cast<to = 7>(margin)
            {_LETTERBOX if rules.fit == "letterbox" else _CROP}
            rounded = Round(fitted)
            clipped = Clip(rounded, black, white)
            bytes = Cast<to = 2>(clipped)
            views = Transpose<perm = [0, 2, 3, 1]>(bytes)
        }}
    """)


_CROP = """
    ends = Add(starts, lengths)
    fitted = Slice(resized, starts, ends, axes)
"""
_LETTERBOX = """
    both = Sub(lengths, whole)
    ends = Sub(both, starts)
    pads = Concat<axis = 0>(starts, ends)
    centred = Sub(resized, bars)  # Pad fills in one number, not a colour
    padded = Pad(centred, pads, black, axes)
    fitted = Add(padded, bars)
"""


def with_resize(model: onnx.ModelProto, rules: Preprocessing) -> onnx.ModelProto:
    """One graph from photos to the model's outputs."""
    model = version_converter.convert_version(model, OPSET)
    front = compose.add_prefix(resize_graph(rules), "resize.", rename_inputs=False)
    front.ir_version = model.ir_version
    return compose.merge_models(front, model, [(front.graph.output[0].name, "images")])


def _exact_sides(rules: Preprocessing) -> str:
    if rules.fit == "stretch":
        return "exact = Identity(frame)"
    # It multiplies before it divides, so that the side which meets the frame comes out whole.
    return f"""
        ratios = Div(frame, sides)
        binding = {"ArgMax" if rules.fit == "crop" else "ArgMin"}(ratios)
        goal = Gather(frame, binding)
        own = Gather(sides, binding)
        stretched = Mul(sides, goal)
        exact = Div(stretched, own)
    """


def _listed(values: Iterable[int]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"


def _coordinates(is_pil: bool, mode: str) -> str:
    return "asymmetric" if mode == "nearest" and not is_pil else "half_pixel"
