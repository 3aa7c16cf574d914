"""The transforms of a DataLoader: those for evaluation, and the augmentation."""

import math
from collections.abc import Iterable

from paddleline.tasks.classification.paddleclas.node import Node, Settings

Steps = Iterable[tuple[str, Node]]

_INTERPOLATIONS = {name: name for name in ("nearest", "bilinear", "bicubic", "lanczos", "area")}
_MIXERS = {
    "MixupOperator": ("mixup", 1),
    "CutmixOperator": ("cutmix", 0.2),
    "FmixOperator": ("fmix", 1),
}


def import_transforms(training: Node, evaluation: Node) -> Settings:
    train_rules, augment = _training_transforms(training)
    rules = _evaluation_rules(evaluation) or train_rules
    for key in ("size", "mean", "std"):
        if key not in rules or train_rules.get(key) != rules[key]:
            evaluation.stop("transform_ops", f"must have the same {key} as those for training")
    if augment["crop"] != "random_resized" and train_rules.get("resize") != rules.get("resize"):
        training.refuse("transform_ops", "must resize as evaluation does, or use RandCropImage")
    preprocess = {"backend": "opencv", **rules}
    settings = {f"preprocess.{key}": value for key, value in preprocess.items()}
    return settings | {f"train.augment.{key}": value for key, value in augment.items()}


def _training_transforms(training: Node) -> tuple[Settings, Settings]:
    """Return how training sizes and normalizes images, and how it augments them."""
    rules: Settings = {}
    augment: Settings = {"crop": "center", "flip": 0, "tested": []}
    for name, node in training.steps("transform_ops"):
        if not _preprocessing(name, node, rules):
            augment |= _augmentation(name, node, rules, augment)
    augment |= _mixers(training.steps("batch_transform_ops"))
    return rules, augment


def _evaluation_rules(evaluation: Node) -> Settings:
    rules: Settings = {}
    for name, node in evaluation.steps("transform_ops"):
        if not _preprocessing(name, node, rules):
            node.refuse_whole()
    return rules


def _preprocessing(name: str, node: Node, rules: Settings) -> bool:
    """Add a deterministic step to `rules`. Return False for any other step."""
    match name:
        case "DecodeImage":
            node.expect("to_rgb", True)
            node.expect("channel_first", False)
            node.leave_out("images are decoded once, into a cache", "backend", "to_np")
        case "ResizeImage":
            if "resize_short" in node:
                rules["resize"] = node.number("resize_short")
            else:
                rules["size"] = rules["resize"] = _side(node)
                rules["fit"] = "stretch"
            rules["backend"] = node.choice("backend", {"cv2": "opencv", "pil": "pil"}, "cv2")
            rules["interpolation"] = node.choice("interpolation", _INTERPOLATIONS, "bilinear")
            node.leave_out("it only chooses a type of array", "return_numpy")
        case "CropImage":
            rules["size"] = _side(node)
        case "NormalizeImage":
            rules.update(_normalization(node))
        case "ToCHWImage":
            pass
        case _:
            return False
    return True


def _normalization(node: Node) -> Settings:
    # Paddleline always divides by 255, so any other scale goes into the mean and the std.
    unit = 255 * node.number("scale", 1 / 255)
    if unit <= 0:
        node.stop("scale", "must be above 0")
    if math.isclose(unit, 1, rel_tol=1e-4):
        unit = 1
    mean = [value / unit for value in node.numbers("mean", [0.485, 0.456, 0.406])]
    std = [value / unit for value in node.numbers("std", [0.229, 0.224, 0.225])]
    node.leave_out("the model normalizes its own input", "output_fp16", "channel_num")
    node.expect("order", "", "hwc")
    return {"mean": mean, "std": std}


def _augmentation(name: str, node: Node, rules: Settings, so_far: Settings) -> Settings:
    if name in ("AutoAugment", "RandAugment", "TimmAutoAugment") and "policy" in so_far:
        node.refuse("", "is a second policy, and Paddleline applies one")
    match name:
        case "RandCropImage":
            rules["size"] = _side(node)
            node.leave_out("crops are resized bilinearly", "interpolation", "backend")
            node.leave_out("shapes are drawn evenly on a log scale", "use_log_aspect")
            area = node.numbers("scale", [0.08, 1.0])
            ratio = node.numbers("ratio", [0.75, 1.3333])
            return {"crop": "random_resized", "area": area, "ratio": ratio}
        case "RandFlipImage":
            node.expect("flip_code", 1)
            return {"flip": 0.5}
        case "AutoAugment":
            return {"policy": "autoaugment"}
        case "RandAugment":
            layers = node.number("num_layers", 2)
            magnitude = node.number("magnitude", 5)
            node.warn("", "becomes timm's RandAugment, whose operations differ a little")
            return {"policy": f"rand-m{magnitude}-n{layers}-p1-inc1"}
        case "TimmAutoAugment":
            node.expect("prob", 1)
            node.leave_out("operations interpolate bilinearly", "interpolation", "img_size")
            return {"policy": node.take("config_str")}
        case "ColorJitter":
            if node.number("prob", 1) < 1:
                node.refuse("prob", "is below 1, and Paddleline jitters every image")
            kinds = "brightness", "contrast", "saturation", "hue"
            return {"jitter": {kind: node.number(kind, 0) for kind in kinds}}
        case "RandomErasing":
            return {"erase": _random_erasing(node)}
    node.refuse_whole()
    return {}


def _random_erasing(node: Node) -> Settings:
    node.expect("mean", [0, 0, 0])
    node.leave_out("boxes are drawn in one way", "attempt", "use_log_aspect")
    ratio = node.number("r1", 0.3)
    if ratio <= 0:
        node.stop("r1", "must be above 0")
    return {
        "chance": node.number("EPSILON", 0.5),
        "area": [node.number("sl", 0.02), node.number("sh", 0.4)],
        "ratio": [ratio, round(1 / ratio, 4)],
        "fill": node.choice("mode", {"const": "mean", "pixel": "noise"}, "const"),
    }


def _mixers(steps: Steps) -> Settings:
    mixers: Settings = {}
    for name, step in steps:
        if mixers:
            step.refuse("", "follows another batch operator. OpSampler chooses among several")
        operators: Steps = step.children() if name == "OpSampler" else [(name, step)]
        for operator, node in operators:
            if operator not in _MIXERS:
                node.refuse_whole()
                continue
            key, alpha = _MIXERS[operator]
            node.expect("decay_power", 3)
            node.expect("max_soft", 0)
            node.expect("reformulate", False)
            mixers[key] = {"chance": node.number("prob", 1), "alpha": node.number("alpha", alpha)}
    return mixers


def _side(node: Node) -> int:
    sides: list[int] = node.numbers("size")
    if len(set(sides)) > 1:
        node.refuse("size", "is not square, as Paddleline's inputs are")
    return sides[0]
