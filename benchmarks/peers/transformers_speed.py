"""Prints Transformers' best training rate as JSON: NAME TOKENS BATCH PRECISION..."""

import json
import sys
from statistics import median
from time import perf_counter

import torch
from transformers import AutoModelForSequenceClassification

WARMUP_STEPS = 2
MIN_STEPS = 3
SECONDS = 2


def texts_per_second(name: str, tokens: int, batch: int, precision: str) -> float:
    model = AutoModelForSequenceClassification.from_pretrained(name, attention_probs_dropout_prob=0)
    optimizer = torch.optim.AdamW(model.train().parameters(), 1e-4, fused=True)
    ids, labels = torch.randint(5, 100, (batch, tokens)), torch.arange(batch) % 2
    times = []
    while len(times) < WARMUP_STEPS + MIN_STEPS or sum(times[WARMUP_STEPS:]) < SECONDS:
        started = perf_counter()
        with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
            loss = model(ids, torch.ones_like(ids), labels=labels).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        times.append(perf_counter() - started)
    return batch / median(times[WARMUP_STEPS:])


if __name__ == "__main__":
    name, tokens, batch, *precisions = sys.argv[1:]
    rates = [texts_per_second(name, int(tokens), int(batch), own) for own in precisions]
    print(json.dumps({"texts_per_second": max(rates)}))
