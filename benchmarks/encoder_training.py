"""An encoder's training speed against PyTorch

Texts per second of full steps, in batches of 32 with no layer frozen: the median step of a few
seconds, in three turns each. Transformers runs eagerly with a fused optimizer, in its better
precision. Neither side drops out attention weights.
"""

from collections.abc import Iterator
from statistics import mean

from benchmarks.bench import Row, json_of, peer
from paddleline.kernels.accelerate import choose_kernels
from paddleline.tasks.text.data.params import Preprocessing
from paddleline.tasks.text.model.params import ENCODERS, FitParams
from paddleline.tasks.text.search import step_rate

FORMATS = {"Paddleline": "{:.0f}", "Transformers": "{:.0f}", "Against it": "{:.2f}x"}
LOSES = {"Against it": lambda ratio: ratio < 1}
CASES = [("minilm-l6", 16), ("minilm-l6", 64)]
BATCH = 32
ROUNDS = 3
SECONDS = 2


def measure() -> Iterator[Row]:
    precisions = {"fp32", choose_kernels("auto")}
    for name, tokens in CASES:
        rules = Preprocessing(typical=tokens)
        ours, theirs = [], []
        for _ in range(ROUNDS):
            ours.append(step_rate(name, rules, FitParams(batch_size=BATCH), SECONDS))
            command = peer("transformers_speed.py", ENCODERS[name], tokens, BATCH, *precisions)
            theirs.append(json_of(*command)["texts_per_second"])
        yield {
            "Model": f"{name}, {tokens} tokens",
            "Paddleline": mean(ours),
            "Transformers": mean(theirs),
            "Against it": mean(ours) / mean(theirs),
        }
