"""Half the MACs, against Torch-Pruning

Both prune the same `base` (the `finetune` recipe on flowers) to half its MACs, and fine-tune it for
three epochs on the same images, with the same optimizer, rate and crops. Torch-Pruning uses FPGM
and its last epoch. Paddleline uses its search, and its best epoch on its own val, once without a
teacher and once as the recipe has it. Top-1 on flowers' val, which no choice sees.
"""

from collections import defaultdict
from collections.abc import Iterator

from benchmarks.bench import SEED_FORMATS, SEEDS, Row, by_seed, flowers_finetune, timm_flowers
from paddleline.models.info import WEIGHTS_FILE
from paddleline.workspace.params import load_params

FORMATS = SEED_FORMATS
MACS = 0.5
EPOCHS = 3
UNTAUGHT = {"distillation": 0, "mimicry": 0}


def measure() -> Iterator[Row]:
    scores = defaultdict(list)
    for seed in SEEDS:
        work = flowers_finetune(seed, reuse=True)
        recipe = load_params(work.folder / "params.yaml")["prune"].model_dump()
        scores["base"].append(work.score("base"))
        theirs = timm_flowers(
            seed=seed, epochs=EPOCHS, lr=recipe["lr"], macs=MACS,
            weights=work.folder / "results/models/base" / WEIGHTS_FILE,
            manifest=work.folder / "results/prepare/manifest.jsonl",
        )  # fmt: skip
        scores["Torch-Pruning"].append(theirs["top1"])
        for name, own in {"Paddleline, no teacher": UNTAUGHT, "Paddleline": {}}.items():
            changes = {"macs": MACS, "size_mb": None, "epochs": EPOCHS} | own
            scores[name].append(work.set({"prune": {**recipe, **changes}}).score("pruned"))
    for name, values in scores.items():
        yield {"Model": name, **by_seed(values)}
