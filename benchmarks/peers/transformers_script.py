"""Fine-tunes an encoder, and prints its test score as JSON: NAME MANIFEST EPOCHS ONNX."""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

import torch
import transformers
from seqeval.metrics import f1_score
from transformers.trainer_pt_utils import get_length_grouped_indices

BATCH = 32
IGNORED = -100


def word_tags(text: str, spans: list[list[int]]) -> list[int]:
    tags, place = [], 0
    for word in text.split(" "):
        inside = [
            2 * id_ + 1 + (start < place) for start, end, id_ in spans if start <= place < end
        ]
        tags.append(inside[0] if inside else 0)
        place += len(word) + 1
    return tags


def batches(rows: list, tokenizer: object, is_tagging: bool) -> Iterator[tuple[dict, torch.Tensor]]:
    options = {"padding": True, "truncation": True, "max_length": 256, "return_tensors": "pt"}
    for start in range(0, len(rows), BATCH):
        targets, texts = zip(*rows[start : start + BATCH], strict=True)
        if not is_tagging:
            yield tokenizer(list(texts), **options), torch.tensor(targets)[:, 0]
            continue
        inputs = tokenizer([text.split(" ") for text in texts], is_split_into_words=True, **options)
        labels = torch.full_like(inputs["input_ids"], IGNORED)
        for row, (text, spans) in enumerate(zip(texts, targets, strict=True)):
            words = inputs.word_ids(row)
            for word, tag in enumerate(word_tags(text, spans)):
                if word in words:
                    labels[row, words.index(word)] = tag
        yield inputs, labels


def named(tags: torch.Tensor) -> list[str]:
    return [f"{'IB'[tag % 2]}-{(tag - 1) // 2}" if tag else "O" for tag in tags.tolist()]


def main(name: str, manifest: str, epochs: int, onnx_file: str) -> None:
    transformers.set_seed(0)
    heading, *rows = map(json.loads, Path(manifest).read_text().splitlines())
    train, test = ([row[3:] for row in rows if row[2] == split] for split in ("train", "test"))
    is_tagging = heading["task"] == "tagging"
    classes = len(heading["classes"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    if is_tagging:
        model = transformers.AutoModelForTokenClassification.from_pretrained(
            name, num_labels=1 + 2 * classes
        )
    else:
        model = transformers.AutoModelForSequenceClassification.from_pretrained(
            name, num_labels=classes
        )

    steps = epochs * -(-len(train) // BATCH)
    optimizer = torch.optim.AdamW(model.train().parameters(), 1e-4, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    has_bf16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
    lengths = [len(ids) for ids in tokenizer([text for _, text in train])["input_ids"]]
    for _ in range(epochs):
        # Trainer's `group_by_length`, with the batches shuffled, or each group's would shorten.
        order = get_length_grouped_indices(lengths, BATCH)
        grouped = list(batches([train[row] for row in order], tokenizer, is_tagging))
        for inputs, labels in random.sample(grouped, len(grouped)):
            with torch.autocast("cpu", torch.bfloat16, enabled=has_bf16):
                loss = model(**inputs, labels=labels).loss
            loss.backward()
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()

    model.eval().requires_grad_(False)
    pairs = []
    for inputs, labels in batches(test, tokenizer, is_tagging):
        pairs += zip(labels, model(**inputs).logits.argmax(-1), strict=True)
    if is_tagging:
        tags = [(named(true[true != IGNORED]), named(own[true != IGNORED])) for true, own in pairs]
        score = f1_score(*zip(*tags, strict=True))
    else:
        score = sum(int(true == own) for true, own in pairs) / len(pairs)
    names = ["input_ids", "attention_mask"]
    axes = {key: {0: "texts", 1: "tokens"} for key in names}
    example = tuple(inputs[key] for key in names)
    torch.onnx.export(model, example, onnx_file, input_names=names, dynamic_axes=axes, dynamo=False)
    print(json.dumps({"score": score}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4])
