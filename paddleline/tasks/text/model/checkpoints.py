"""Reads an encoder and its tokenizer from Hugging Face's files."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from paddleline.config.stored import read_json
from paddleline.errors import UserError
from paddleline.extras import task_library
from paddleline.models.hub import HubRepository
from paddleline.models.info import WEIGHTS_FILE
from paddleline.models.model import Weights
from paddleline.models.torch_files import read_torch_file
from paddleline.tasks.text.data.tokenizer import packed
from paddleline.tasks.text.model.encoder import ACTIVATIONS
from paddleline.tasks.text.model.params import ENCODERS

MODEL_TYPES = ("bert", "distilbert", "ernie", "roberta", "xlm-roberta", "camembert", "mpnet")
_MPNET_REACH = 128  # tokens, from which on all offsets share a bucket
_CONFIG_FILE = "config.json"
_TORCH_FILE = "pytorch_model.bin"
_TOKENIZER_FILE = "tokenizer.json"
_VOCABULARY_FILES = ("vocab.txt", "tokenizer_config.json")  # where there is no tokenizer.json

_RENAMES = {
    r"^(bert|distilbert|roberta|ernie|mpnet)\.": "",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
    r"^embeddings\.word_embeddings": "words",
    r"^embeddings\.position_embeddings": "positions",
    r"^embeddings\.token_type_embeddings": "segments",
    r"^embeddings\.task_type_embeddings": "tasks",
    r"^embeddings\.LayerNorm": "norm",
    r"^encoder\.relative_attention_bias\.weight": "offsets",
    r"^(encoder|transformer)\.layer\.": "blocks.",
    r"attention\.(self\.query|q_lin|attn\.q)": "query",
    r"attention\.(self\.key|k_lin|attn\.k)": "key",
    r"attention\.(self\.value|v_lin|attn\.v)": "value",
    r"attention\.(output\.dense|out_lin|attn\.o)": "merge",
    r"attention\.(output\.)?LayerNorm|sa_layer_norm": "norm1",
    r"intermediate\.dense|ffn\.lin1": "fc1",
    r"output\.dense|ffn\.lin2": "fc2",
    r"output\.LayerNorm|output_layer_norm": "norm2",
}


class Checkpoint(NamedTuple):
    shape: dict[str, Any]  # the encoder's arguments
    weights: Weights
    tokenizer: str  # packed
    pretrained: str | None = None  # the download that it goes back to


def pretrained_checkpoint(name: str) -> Checkpoint:
    folder, revision = downloaded(name)
    return read_checkpoint(folder)._replace(pretrained=revision)


def downloaded(name: str) -> tuple[Path, str]:
    """The folder, and the repository's name with its revision."""
    from huggingface_hub.errors import EntryNotFoundError  # slow to import

    short, at, revision = name.partition("@")
    repository = HubRepository(ENCODERS.get(short, short) + at + revision)
    try:
        config = repository.file(_CONFIG_FILE)
        for usual, others in ((WEIGHTS_FILE, [_TORCH_FILE]), (_TOKENIZER_FILE, _VOCABULARY_FILES)):
            try:
                repository.file(usual)
            except EntryNotFoundError:
                for file in others:
                    repository.file(file)
    except Exception as error:  # the client's own errors, and those of its HTTP library
        raise UserError(
            f"train.model: cannot download {repository.name} ({str(error).splitlines()[0]}). "
            "Check the name and the network, or download it elsewhere and put its folder in "
            "train.weights."
        ) from None
    return config.parent, str(repository)


def read_checkpoint(folder: Path) -> Checkpoint:
    try:
        config = read_json(folder / _CONFIG_FILE)
        activation = _supported_activation(config, folder)
        weights = _translated(_tensors(folder), config)
        width, hidden = weights["blocks.0.fc1.weight"].shape
        shape = {
            **{key: len(weights[f"{key}.weight"]) for key in ("words", "positions", "segments")},
            "width": width,
            "depth": sum(key.endswith("qkv.weight") for key in weights),
            "head_width": width // (config.get("num_attention_heads") or config["n_heads"]),
            "hidden": hidden,
            "activation": activation,
            "epsilon": config.get("layer_norm_eps", 1e-12),
        }
        if "offsets" in weights:
            shape["reach"] = _MPNET_REACH
        return Checkpoint(shape, weights, packed(_tokenizer(folder)))
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise UserError(
            f"{folder} does not hold an encoder as Hugging Face saves one: {_CONFIG_FILE}, "
            f"{WEIGHTS_FILE} and {_TOKENIZER_FILE} ({type(error).__name__}: {error})."
        ) from None


def _supported_activation(config: dict[str, Any], folder: Path) -> str:
    activation = config.get("hidden_act") or config.get("activation", "gelu")
    is_absolute = config.get("position_embedding_type", "absolute") == "absolute"
    if (
        config.get("model_type") not in MODEL_TYPES
        or activation not in ACTIVATIONS
        or not is_absolute
    ):
        raise UserError(
            f"{folder} is a {config.get('model_type')} with {activation}. The encoder loads "
            f"{', '.join(MODEL_TYPES)}, with gelu or relu and absolute positions."
        )
    return str(activation)


def _tensors(folder: Path) -> Weights:
    if (folder / _TORCH_FILE).exists() and not (folder / WEIGHTS_FILE).exists():
        return read_torch_file(folder / _TORCH_FILE)
    return load_file(folder / WEIGHTS_FILE)


def _translated(tensors: Weights, config: dict[str, Any]) -> Weights:
    ours: Weights = {}
    for key, values in tensors.items():
        for pattern, replacement in _RENAMES.items():
            key = re.sub(pattern, replacement, key)
        if key.startswith(("words.", "positions.", "segments.", "tasks.", "norm.", "offsets")):
            ours[key] = values.astype(np.float32)
        elif key.startswith("blocks."):  # the rest are heads
            ours[key] = values.T.astype(np.float32)
    for key in [key for key in ours if ".query." in key]:
        parts = [ours.pop(key.replace("query", part)) for part in ("query", "key", "value")]
        ours[key.replace("query", "qkv")] = np.concatenate(parts, axis=-1)

    width = ours["words.weight"].shape[1]
    segments = ours.get("segments.weight", np.zeros((1, width), np.float32))
    if "tasks.weight" in ours:  # ERNIE adds that of its first task to every token
        segments = segments + ours.pop("tasks.weight")[0]
    ours["segments.weight"] = np.resize(segments, (max(len(segments), 2), width))
    if config["model_type"].endswith(("roberta", "camembert", "mpnet")):  # they count from padding
        ours["positions.weight"] = ours["positions.weight"][config.get("pad_token_id", 1) + 1 :]
    if "offsets" in ours:
        ours["offsets"] = ours["offsets"][_buckets(len(ours["offsets"]))]
    return ours


def _buckets(count: int) -> np.ndarray:
    """For each offset, as in T5: half are for each side, and half of those for one offset each."""
    offsets = np.arange(-_MPNET_REACH, _MPNET_REACH + 1)
    exact = count // 4
    far = np.log(np.maximum(abs(offsets), exact) / exact) / np.log(_MPNET_REACH / exact)
    shared = np.minimum(exact + (exact * far + 1e-6).astype(int), 2 * exact - 1)
    return np.where(abs(offsets) < exact, abs(offsets), shared) + 2 * exact * (offsets > 0)


def _tokenizer(folder: Path) -> str:
    library = task_library("tokenizers")
    if (folder / _TOKENIZER_FILE).exists():
        tokenizer = library.Tokenizer.from_file(str(folder / _TOKENIZER_FILE))
    else:
        vocabulary, settings = (folder / file for file in _VOCABULARY_FILES)
        lowercase = read_json(settings).get("do_lower_case", True)
        tokenizer = library.BertWordPieceTokenizer(str(vocabulary), lowercase=lowercase)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return str(tokenizer.to_str())
