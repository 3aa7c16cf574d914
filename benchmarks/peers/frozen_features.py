"""The frozen features of each file in class folders, by its path within them.

Arguments: NETWORK FOLDER OUT. NETWORK is convnext, dino or minilm.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer

BATCH = 16
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

Encoder = Callable[[list[Path]], torch.Tensor]


def of_images(network: str) -> Encoder:
    convnext = timm.create_model("convnext_tiny.fb_in22k_ft_in1k", pretrained=True, num_classes=0)
    dino = AutoModel.from_pretrained("facebook/dinov2-small")
    transform = timm.data.create_transform(**timm.data.resolve_data_config(model=convnext.eval()))

    def encode(files: list[Path]) -> torch.Tensor:
        images = torch.stack([transform(Image.open(file).convert("RGB")) for file in files])
        return convnext(images) if network == "convnext" else dino(images).pooler_output

    return encode


def of_texts() -> Encoder:
    tokenizer, model = AutoTokenizer.from_pretrained(MINILM), AutoModel.from_pretrained(MINILM)

    def encode(files: list[Path]) -> torch.Tensor:
        tokens = tokenizer([file.read_text() for file in files], padding=True, return_tensors="pt")
        states = model(**tokens).last_hidden_state * tokens.attention_mask[..., None]
        return torch.nn.functional.normalize(states.sum(1))

    return encode


def main(network: str, folder: Path, out: Path) -> None:
    files = [file for file in sorted(folder.glob("*/**/*.*")) if file.is_file()]
    encode = of_texts() if network == "minilm" else of_images(network)
    bf16 = torch.cpu._is_avx512_bf16_supported()
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        rows = [encode(files[start : start + BATCH]) for start in range(0, len(files), BATCH)]
    names = [str(file.relative_to(folder)) for file in files]
    np.savez(out, names=names, features=torch.cat(rows).float().numpy())


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
