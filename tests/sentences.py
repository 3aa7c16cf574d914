"""Made-up texts with classes and spans, and a tiny encoder that learns them in seconds."""

import json
import string
from random import Random

import numpy as np
from safetensors.numpy import save_file
from samples import write
from tokenizers import BertWordPieceTokenizer

from paddleline.config.tasks import task_module
from paddleline.data.cache import open_cache
from paddleline.labels.part import labels_part
from paddleline.sources.packing import pack_cache, source_of
from paddleline.tasks.text.data.params import PreprocessParams

TOPICS = {
    "food": ["bread", "soup", "cheese", "apples"],
    "sport": ["goal", "tennis", "race", "match"],
    "weather": ["rain", "snow", "wind", "fog"],
}
NAMES = {"person": ["Ada Lovelace", "Grace", "Zoë"], "place": ["New York", "Oslo", "北京"]}
FILLERS = "the that you have this with from there was what about today and not 😀".split()
QUICK = {
    "epochs": 8,
    "batch_size": 16,
    "lr": 5e-3,
    "solve_head": 0,
    "model_options": {"dropout": 0},
}


def topical(count=120):
    """Texts and their topics."""
    random = Random(0)
    rows = []
    for number in range(count):
        topic = list(TOPICS)[number % 3]
        words = random.choices(FILLERS, k=random.randint(3, 9)) + random.sample(TOPICS[topic], 2)
        random.shuffle(words)
        rows.append((" ".join(words), topic))
    return rows


def tagged(count=200):
    """Texts and their spans."""
    random = Random(0)
    rows = []
    for _ in range(count):
        text, spans = "", []
        for _ in range(random.randint(1, 3)):
            text += " ".join(random.choices(FILLERS, k=random.randint(1, 4))) + " "
            kind = random.choice(list(NAMES))
            name = random.choice(NAMES[kind])
            spans.append((len(text), len(text) + len(name), kind))
            text += f"{name} "
        rows.append((f"{text}.", spans))
    return rows


def as_words(text, spans):
    """Words and their IOB2 tags."""
    words, tags, place = text.split(" "), [], 0
    for word in words:
        inside = [(start, name) for start, end, name in spans if start <= place < end]
        tags.append("O" if not inside else f"{'BI'[inside[0][0] < place]}-{inside[0][1]}")
        place += len(word) + 1
    return words, tags


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def topic_table(folder, count=120):
    rows = [f"{text},{topic}\n" for text, topic in topical(count)]
    write(folder / "one.txt", "there was rain and fog today\n")
    return write(folder / "texts.csv", "".join(["text,label\n", *rows]))


def span_records(folder, count=200):
    write(folder / "one.txt", "😀 the Ada Lovelace from 北京 .\n")
    records = ({"text": text, "label": spans} for text, spans in tagged(count))
    return write(folder / "spans.jsonl", json_lines(records))


def write_vocabulary(folder):
    letters = string.ascii_lowercase + string.digits
    known = [*FILLERS, *(w for own in TOPICS.values() for w in own), "ada", "love", "##lace", "new"]
    # No text may give id 1, which is RoBERTa's padding.
    tokens = ["[PAD]", "[MASK]", "[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{c}" for c in letters)]
    tokens += [*".,!北京", *(f"rare{number}" for number in range(1200))]
    tokens[1200 - len(known) :] = known
    write(folder / "tokenizer_config.json", "{}")
    return write(folder / "vocab.txt", "\n".join(tokens))


def tiny_encoder(folder, width=32, depth=3):
    """In Hugging Face's files, with random weights."""
    BertWordPieceTokenizer(str(write_vocabulary(folder))).save(str(folder / "tokenizer.json"))
    config = {"model_type": "bert", "num_attention_heads": 4, "hidden_act": "gelu"}
    write(folder / "config.json", json.dumps(config))
    random = np.random.default_rng(0)
    tables = {"word": (1200, 1), "position": (128, 0.1), "token_type": (2, 0.1)}
    tensors = {
        f"embeddings.{name}_embeddings.weight": random.normal(0, spread, (rows, width))
        for name, (rows, spread) in tables.items()
    }
    squares = [f"attention.{n}" for n in ("self.query", "self.key", "self.value", "output.dense")]
    shapes = dict.fromkeys(squares, (width, width))
    shapes |= {"intermediate.dense": (4 * width, width), "output.dense": (width, 4 * width)}
    norms = ["embeddings.LayerNorm"]
    for layer in (f"encoder.layer.{number}" for number in range(depth)):
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
        for name, shape in shapes.items():
            tensors[f"{layer}.{name}.weight"] = random.normal(0, 0.08, shape)
            tensors[f"{layer}.{name}.bias"] = np.zeros(shape[0])
    for norm in norms:
        tensors |= {f"{norm}.weight": np.ones(width), f"{norm}.bias": np.zeros(width)}
    save_file({k: v.astype(np.float32) for k, v in tensors.items()}, folder / "model.safetensors")
    return folder


def audited(task, source, **reading):
    params = task_module(task, "params").SECTIONS["prepare"](source=source, **reading)
    return labels_part(task).audit(params)


def cached_texts(task, source, out, size=32, **reading):
    manifest = audited(task, source, **reading).manifest()
    rules = PreprocessParams(size=size, typical=10)
    pack_cache(manifest, source_of(manifest, source), rules, out, out / "memo")
    return open_cache(out)
