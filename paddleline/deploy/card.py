"""The model card: a bundle's README."""

import json

from paddleline.deploy.bundle import BUNDLE_FILE, RESIZE_FILE, Bundle
from paddleline.models.info import ONNX_FILE

CARD_FILE = "README.md"
_MOST_CLASSES = 100


def model_card(bundle: Bundle) -> str:
    model, rules = bundle.model, bundle.model.preprocessing
    scores = {key: value for key, value in bundle.val.items() if key != "images"}
    side = "the short side" if rules.fit == "crop" else "both sides"
    outputs = {
        "classification": f"Logits. Divide by {model.temperature:.4g} and take the softmax.",
        "multi_label": "Logits. A class applies where their sigmoid reaches its threshold.",
        "retrieval": "Embeddings. Scale them to length 1 and compare them by dot product.",
    }
    if model.unsure_below is not None:
        outputs[model.task] += f" A best score under {model.unsure_below:.4g} means unsure."
    # Quoted and indented, so that no name can become markup.
    names = [f"    {json.dumps(name, ensure_ascii=False)}" for name in model.classes]
    lines = [
        f"# `{model.architecture}`, {model.precision}, for {model.task.replace('_', '-')}",
        "",
        f"{model.params:,} parameters; {model.macs:,} multiply-accumulates for each image.",
        "",
        "```bash",
        "paddleline predict . photo.jpg",
        "```",
        "",
        "## Accuracy",
        "",
        f"On {bundle.val['images']:,.0f} val images: "
        + ", ".join(f"{key} {value:.1%}" for key, value in scores.items())
        + ". These images guided its making, so expect a little less on new ones, and nothing "
        "reliable on images of another kind.",
        "",
        f"## Using {ONNX_FILE} directly",
        "",
        f"- Input: upright RGB as uint8, shaped (N, {rules.size}, {rules.size}, 3). Resize {side} "
        f"to {rules.short_side} ({rules.interpolation}, as {rules.backend} does), then crop the "
        f"centre; {RESIZE_FILE} does both. Normalization is inside the model.",
        f"- Output: {outputs[model.task]}",
        "",
        f"## Classes ({len(names):,})",
        "",
        *names[:_MOST_CLASSES],
        "",
        f"{BUNDLE_FILE} has them all, with hashes of the data, params and code behind the model.",
    ]
    return "\n".join(lines) + "\n"
