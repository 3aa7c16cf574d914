"""Arch and Loss: the model, its teacher and what they learn from."""

from typing import Any

from paddleline.tasks.classification.paddleclas.node import Node, Settings
from paddleline.vision.backbones.catalog import CATALOG

_EXPORT_KEYS = ("infer_add_softmax", "infer_output_key", "infer_model_name", "is_rec")
_LAST_LAYERS = ("flatten", "avg_pool", "pool2d_avg")


def import_arch(arch: Node, loss: Node) -> Settings:
    arch.leave_out("a bundle's outputs follow from its task", *_EXPORT_KEYS)
    loss.leave_out("val is scored by the task's metric", "Eval")
    name = arch.take("name")
    on_logits: Settings = {"cross_entropy": {}}
    if name == "RecModel":
        settings, on_logits = _retrieval(arch)
    elif name == "DistillationModel":
        settings = _distillation(arch)
    else:
        settings = _network(arch, name, "train")
    return settings | _losses(loss, on_logits)


def weights_path(path: Any) -> str:
    return f"{str(path).removesuffix('.pdparams')}.pdparams"  # PaddleClas adds the suffix too


def _network(arch: Node, name: Any, section: str) -> Settings:
    if not isinstance(name, str) or name not in CATALOG:
        arch.stop("name", f"is {name}, which Paddleline lacks. See `paddleline models`")
    arch.leave_out("the classes come from the data", "class_num")
    arch.leave_out("images are RGB, in the layout that suits the device", "data_format")
    if arch.take("input_image_channel", 3) != 3:
        arch.warn("input_image_channel", "is left out: the fourth channel only pads with zeros")
    options = _model_options(arch, name)
    settings = {"model": name, "model_options": options, "use_ssld": arch.take("use_ssld", False)}
    pretrained = arch.take("pretrained", False)
    if isinstance(pretrained, bool):
        settings["pretrained"] = pretrained or None
    else:
        settings["weights"] = weights_path(pretrained)
    return {f"{section}.{key}": value for key, value in settings.items()}


def _model_options(arch: Node, name: str) -> Settings:
    family = CATALOG[name].family
    options: Settings = {}
    if family == "resnet" and CATALOG[name].options["depth"] < 50:
        options["projection"] = bool(arch.take("use_first_short_conv", True))
    if family in ("mobilenet_v3", "pplcnet"):
        is_off = arch.is_null("dropout_prob")
        drop = arch.number("dropout_prob", 0 if is_off else None)
        if drop is not None:
            options["drop"] = drop
    return options


def _distillation(arch: Node) -> Settings:
    models = dict(arch.steps("models"))
    if models.keys() != {"Teacher", "Student"}:
        arch.stop("models", "must be one Teacher and one Student")
    if arch.take("freeze_params_list", None) != [name == "Teacher" for name in models]:
        arch.stop("freeze_params_list", "must freeze the Teacher alone: only the student learns")
    arch.leave_out("the classes come from the data", "class_num")
    settings: Settings = {}
    paths = arch.take("pretrained_list", [None, None])
    for (role, model), path in zip(models.items(), paths, strict=True):
        section = "train.teacher" if role == "Teacher" else "train"
        settings |= _network(model, model.take("name"), section)
        if path:
            settings[f"{section}.weights"] = weights_path(path)
    return settings


def _retrieval(arch: Node) -> tuple[Settings, Settings]:
    """The settings, and the loss that cross-entropy on the head's logits amounts to."""
    backbone = arch.child("Backbone")
    head = arch.child("Head")
    embedding = _embedding_width(arch, backbone)
    on_logits = _head_loss(head)
    settings = _network(backbone, backbone.take("name"), "train")
    settings |= {"train.task": "retrieval", "train.embedding": embedding}
    return settings, on_logits


def _embedding_width(arch: Node, backbone: Node) -> Any:
    """Return 0 where the backbone's own features are the embedding."""
    if "BackboneStopLayer" not in arch:
        if "Neck" in arch:
            cause = "needs a BackboneStopLayer: the neck takes the place of the last layer"
            arch.stop("Neck", cause)
        return backbone.number("class_num", 1000)
    stop = arch.child("BackboneStopLayer")
    stop.expect("name", *_LAST_LAYERS)
    stop.leave_out("it follows from the backbone", "output_dim")
    if "Neck" not in arch:
        return 0
    neck = arch.child("Neck")
    width_key = neck.choice("name", {"FC": "class_num", "VehicleNeck": "out_channels"})
    width = neck.number(width_key)
    neck.leave_out("it follows from the backbone", "embedding_size", "in_channels")
    return width


def _head_loss(head: Node) -> Settings:
    head.leave_out("it follows from the neck and the data", "embedding_size", "class_num")
    kind = head.choice("name", {"ArcMargin": "arcface", "CircleMargin": "circle", "FC": ""}, "FC")
    head.expect("easy_margin", False)
    margin = {"margin": head.number("margin", 0.5), "scale": head.number("scale", 80)}
    return {kind: margin} if kind else {"cross_entropy": {}}


def _losses(loss: Node, on_logits: Settings) -> Settings:
    terms: Settings = {}
    settings: Settings = {"train.label_smoothing": 0, "train.auxiliary_weight": 0}
    for name, node in loss.steps("Train"):
        match name:
            case "CELoss" | "GoogLeNetLoss" | "DistillationGTCELoss" | "MultiLabelLoss":
                found = {"bce": {}} if name == "MultiLabelLoss" else on_logits
                settings |= _label_loss_settings(name, node)
            case "DistillationCELoss" | "DistillationDMLLoss":
                mutual = name == "DistillationDMLLoss"
                found = {"distillation": {"temperature": 1, "symmetric": mutual}}
                node.expect("model_name_pairs", [["Student", "Teacher"]])
            case "TripletLoss":
                found = {"triplet": {"margin": node.number("margin", 1.0), "normalize": False}}
            case "TripletLossV2":
                normalize = node.take("normalize_feature", True)
                found = {"triplet": {"margin": node.number("margin", 0.5), "normalize": normalize}}
            case "CenterLoss":
                found = {"center": {}}
                node.leave_out("it follows from the neck and the data", "num_classes", "feat_dim")
            case _:
                node.refuse_whole()
                continue
        node.expect("feature_from", "features")
        node.expect("key", "logits")
        ((term, options),) = found.items()
        if term in terms:
            node.refuse("", f"is a second {term} loss, and Paddleline has one of each")
        terms[term] = {"weight": node.number("weight", 1.0), **options}
    return settings | {"train.losses": terms}


def _label_loss_settings(name: str, node: Node) -> Settings:
    epsilon = node.number("epsilon", 0)
    node.expect("model_names", ["Student"])
    node.expect("reduction", "mean")
    node.expect("weight_ratio", False)
    node.expect("size_sum", False)
    if name == "MultiLabelLoss" and epsilon:
        node.refuse("epsilon", "smooths towards 1 / classes, and Paddleline to 1 / 2")
    return {
        "train.label_smoothing": epsilon if 0 < epsilon < 1 else 0,
        "train.auxiliary_weight": 0.3 if name == "GoogLeNetLoss" else 0,
    }
