"""Small models for boxes and masks, trained from nothing in a few seconds."""

import numpy as np

from paddleline.compress.prune.params import PruneParams
from paddleline.compress.prune.pruning import prune
from paddleline.compress.quantize.guard import quantize_within_drop
from paddleline.compress.quantize.params import QuantizeParams
from paddleline.config.tasks import task_module
from paddleline.data.loader import Loader
from paddleline.kernels.accelerate import accelerated
from paddleline.models.cost import macs_by_weight
from paddleline.models.metric import metric_of, split_records
from paddleline.models.runtime import Runtime
from paddleline.training.fit import fit
from paddleline.training.params import fit_params_of
from paddleline.training.part import model_part

QUICK = {
    "pretrained": False,
    "batch_size": 8,
    "lr": 4e-3,
    "head_lr": 1e-2,
    "epochs": 14,
    "evaluate_every": 5,
}


def train_params(task, family="light", backbone="lcnet_050", **changes):
    schema = task_module(task, "params").SECTIONS["train"]
    return schema(model=f"{family}-{backbone}", **QUICK | changes)


def trained(data, params):
    model, _ = model_part(data.info.task).start(params, data)
    fit(model, data, fit_params_of(params, data.info.task))
    return model


def figure(name, run_batch, data, info):
    records = split_records(run_batch, data.val, info, 8, range(len(data.val)))
    return metric_of(info.task).figures(records, info)[name]


def learned_and_compressed(data, params, name, least):
    """The pruned model, once each step has been seen to keep the figure `name` above `least`."""
    recipe = fit_params_of(params, data.info.task)
    model = trained(data, params)
    learned = figure(name, model.run, data, model.info)
    assert learned > least, learned

    pruning = PruneParams(macs=0.75, multiple=8, images=16, epochs=6, lr=2e-3)
    smaller, _ = prune(model, data, pruning, recipe)
    assert sum(macs_by_weight(smaller).values()) <= 0.75 * sum(macs_by_weight(model).values())
    in_float = figure(name, smaller.run, data, smaller.info)
    assert in_float > least, in_float

    samples = data.train.sample_inputs(model.info.preprocessing, 32, 8)
    minmax = QuantizeParams(method="minmax")
    int8, account = quantize_within_drop(smaller, data, samples, minmax, recipe)
    assert account["integer_kernels"] > 30
    assert figure(name, Runtime(int8, 1).run, data, smaller.info) > in_float - 0.1
    return smaller


def step_with(kernels, data, params, traced):
    """The losses, the first layer's gradient, and the programs that the layer `traced` ran as."""
    part = model_part(data.info.task)
    model, _ = part.start(params, data)
    batch = next(Loader(data.train, model.info.preprocessing, params, 1).epoch(1))
    with accelerated(model, kernels):
        losses = part.objective(model, params, data, None).losses(batch)
        sum(losses.values()).backward()
        programs = getattr(model.layers()[traced].forward, "_programs", {})
    stem = model.layers()[f"{model.backbone_layer}.conv_stem"].weight
    return np.array(list(map(float, losses.values()))), stem.grad.numpy(), list(programs.values())
