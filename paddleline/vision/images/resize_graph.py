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
    is_fast = rules.backend == "fast"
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
            {_HALVED if is_fast else ""}
            {"larger" if is_fast else "resized"} = Resize<
                mode = "{mode}", antialias = {smooths}, exclude_outside = {smooths},
                cubic_coeff_a = {-0.5 if is_pil else -0.75},
                nearest_mode = "{"round_prefer_ceil" if is_pil else "floor"}",
                coordinate_transformation_mode = "{_coordinates(is_pil, mode)}"
            >({"halved, , scales" if is_fast else "pixels, , , sizes"})
            {"resized = Slice(larger, zeros, whole, axes)" if is_fast else ""}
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


# The mean of each square of `factor` pixels, which is what halving again and again comes to.
_HALVED = """
    zeros = Constant<value_ints = [0, 0]>()
    ones = Constant<value_floats = [1.0, 1.0]>()
    spared = Div(sides, wanted)
    least = ReduceMin(spared)
    powers = Constant<value_floats = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0]>()
    fits = LessOrEqual(powers, least)
    fitting = Where(fits, powers, one)
    factor = ReduceMax(fitting)
    shrunk = Div(sides, factor)
    squares = Ceil(shrunk)
    covered = Mul(squares, factor)
    lacking = Sub(covered, sides)
    after = Cast<to = 7>(lacking)
    borders = Concat<axis = 0>(zeros, after)
    bordered = Pad<mode = "edge">(pixels, borders, , axes)
    rows, columns = Split<num_outputs = 2>(squares)
    counts = Concat<axis = 0>(rows, factor, columns, factor)
    whole_counts = Cast<to = 7>(counts)
    form = Concat<axis = 0>(leading, whole_counts)
    tiled = Reshape(bordered, form)
    within = Constant<value_ints = [3, 5]>()
    halved = ReduceMean<keepdims = 0>(tiled, within)
    exactly = Div(wanted, shrunk)
    hair = Constant<value_float = 1.000001>()  # so that no side is rounded down
    surely = Mul(exactly, hair)
    reached = Mul(squares, exactly)
    nearest = Round(reached)
    change = Sub(nearest, squares)
    changes = ReduceL1(change)
    is_copy = Less(changes, one)  # as OpenCV makes, where neither side changes
    chosen = Where(is_copy, ones, surely)
    scales = Concat<axis = 0>(ones, chosen)
"""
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
