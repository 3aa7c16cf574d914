"""The settings that make Paddleline train as a PaddleClas config does."""

from pathlib import Path
from typing import Any

from paddleline.config.yaml_limits import YamlFault, load_yaml_1_1
from paddleline.errors import UserError
from paddleline.tasks.classification.paddleclas.arch import import_arch, weights_path
from paddleline.tasks.classification.paddleclas.data import import_data
from paddleline.tasks.classification.paddleclas.node import Findings, Node, Settings
from paddleline.tasks.classification.paddleclas.optimizer import import_optimizer
from paddleline.workspace.documents import read_limited

_OPERATIONAL = {
    "results go to results/": ("output_dir", "save_inference_dir", "infer_imgs"),
    "progress and curves are always recorded": ("print_batch_step", "use_visualdl"),
    "Paddleline chooses how to run": ("use_dali", "to_static", "device", "distributed"),
    "it follows from the transforms": ("image_shape", "image_channel"),
    "it follows from the model and the labels": ("eval_mode", "use_multilabel"),
    "a run resumes by itself; start from its weights with train.weights": ("checkpoints",),
    "embeddings are compared by their cosine": ("feature_normalize", "feature_binarize"),
}


def import_settings(path: Path, devices: int) -> tuple[Settings, list[str]]:
    """The settings, and a warning for each key left out. Raises if training would differ."""
    findings = Findings()
    try:
        settings = _import(Node(_read(path), "", findings), devices)
        for node in findings.nodes:
            node.refuse_unread()
    except UserError as error:
        findings.refusals.append(str(error))
    if findings.refusals:
        raise UserError("\n".join(f"{path.name}: {cause}" for cause in findings.refusals))
    return settings, findings.warnings


def _read(path: Path) -> Any:
    try:
        return load_yaml_1_1(read_limited(path))  # as PaddleClas reads it
    except YamlFault as fault:
        raise UserError(f"line {fault.line}: {fault}." if fault.line else f"{fault}.") from None


def _import(config: Node, devices: int) -> Settings:
    config.leave_out("`paddleline predict` needs only a bundle", "Infer", "IndexProcess")
    _check_metrics(config.child("Metric"))
    run = config.child("Global")
    for why, keys in _OPERATIONAL.items():
        run.leave_out(why, *keys)
    epochs = run.number("epochs")
    accumulate = run.number("update_freq", 1)
    if epochs < 1:
        run.stop("epochs", "must be at least 1")
    every = run.number("eval_interval", 1)
    settings = {
        "train.epochs": epochs,
        "train.seed": run.number("seed", 0),
        "train.accumulate": accumulate,
        "train.evaluate_every": every if run.take("eval_during_train", True) else epochs,
        "train.save_every": max(1, run.number("save_interval", 1)),
        "train.ema": config.child("EMA").number("decay", 0),
        "train.amp": _amp(config.child("AMP")),
        **import_arch(config.child("Arch"), config.child("Loss")),
        **import_data(config.child("DataLoader"), devices * accumulate),
    }
    pretrained = run.take("pretrained_model", None)
    if pretrained:
        settings["train.weights"] = weights_path(pretrained)
    settings |= import_optimizer(config.child("Optimizer"), epochs, settings["train.model"])
    return settings | _slim(config.child("Slim"), epochs, settings["train.lr"])


def _check_metrics(metrics: Node) -> None:
    metrics.leave_out("the curves show the training loss", "Train")
    metrics.leave_out("each task reports its own metrics, top-1 and top-5 for classes", "Eval")


def _amp(node: Node) -> str:
    enabled = node.take("use_amp", "scale_loss" in node or "level" in node)
    precision = node.choice("dtype", {"float16": "fp16", "bfloat16": "bf16"}, "float16")
    node.leave_all_out("mixed precision is level O1, with a dynamic loss scale")
    return precision if enabled else "none"


def _slim(node: Node, epochs: int, lr: float) -> Settings:
    # Where the config prunes nothing, a short and gentle recovery suits its optimizer.
    settings: Settings = {"prune.epochs": max(1, epochs // 4), "prune.lr": lr / 10}
    if "prune" in node:
        prune = node.child("prune")
        settings = {
            "prune.criterion": prune.choice("name", {"fpgm": "fpgm", "l1_norm": "l1"}),
            "prune.search": "uniform",
            # A convolution loses that share of both its inputs and its outputs.
            "prune.macs": round((1 - prune.number("pruned_ratio")) ** 2, 4),
            "prune.epochs": epochs,
            "prune.lr": lr,
        }
        prune.warn("", "follows training here. With trained weights, set train.epochs to 0")
    if "quant" in node:
        quant = node.child("quant")
        quant.expect("name", "pact")
        settings |= {"quantize.method": "qat", "quantize.epochs": epochs}
        quant.warn("", "follows training here. With trained weights, set train.epochs to 0")
    return settings
