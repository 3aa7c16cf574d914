"""Small models for the tasks beyond classification, trained in a few seconds."""

import numpy as np
from samples import write

from paddleline.compress.prune.params import PruneParams
from paddleline.compress.prune.pruning import prune
from paddleline.compress.quantize.guard import quantize_within_drop
from paddleline.compress.quantize.params import QuantizeParams
from paddleline.config.tasks import task_module
from paddleline.data.loader import Loader
from paddleline.deploy.bundle import open_bundle
from paddleline.deploy.packing import pack_bundle
from paddleline.deploy.params import ExportParams
from paddleline.kernels.accelerate import accelerated
from paddleline.models.cost import macs_by_weight
from paddleline.models.metric import metric_of, split_records
from paddleline.models.runtime import Runtime
from paddleline.models.storage import load_model, save_model
from paddleline.training.fit import fit
from paddleline.training.params import fit_params_of
from paddleline.training.part import model_part

QUICK = {
    "batch_size": 8,
    "lr": 1e-3,
    "relative_lr": True,
    "head_lr": 1e-2,
    "epochs": 14,
    "evaluate_every": 5,
}


def train_params(task, family="light", backbone="mobilenetv3_small_100", **changes):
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
    (int8,), account = quantize_within_drop(smaller, data, samples, minmax, recipe)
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


def compressed_text_model(model, data, params, folder):
    """The INT8 bundle of its pruned form, once that has been seen to keep its score."""
    recipe = fit_params_of(params, data.info.task)
    schema = task_module(data.info.task, "params").SECTIONS["prune"]
    pruning = schema(macs=0.4, vocabulary=1000, multiple=8, epochs=4, lr=3e-3, mimicry=1)
    smaller, _ = prune(model, data, pruning, recipe)
    save_model(smaller, folder / "pruned")
    smaller = load_model(folder / "pruned")
    before, after = (own.network.encoder for own in (model, smaller))
    assert (len(before.blocks), len(after.blocks)) == (3, 2)
    assert (before.blocks[0].heads, after.blocks[0].heads) == (4, 3)
    assert after.blocks[0].fc1.weight.shape[1] < before.blocks[0].fc1.weight.shape[1]
    assert len(after.words.weight) < len(before.words.weight)
    assert sum(macs_by_weight(smaller).values()) <= 0.4 * sum(macs_by_weight(model).values())
    bundle = int8_bundle(smaller, data, recipe, folder, least_kernels=8)
    assert (bundle / "model.onnx").stat().st_size < 2 * smaller.info.params
    assert open_bundle(bundle).val[metric_of(data.info.task).name] > 0.9
    return bundle


def int8_bundle(model, data, recipe, folder, least_kernels):
    samples = data.train.sample_inputs(model.info.preprocessing, 32, 8)
    (int8,), account = quantize_within_drop(
        model, data, samples, QuantizeParams(method="minmax"), recipe
    )
    assert account["integer_kernels"] >= least_kernels
    bundle = write(folder / "int8/model.onnx", int8).parent
    info = model.info.model_copy(update={"precision": "int8"})
    pack_bundle(bundle, info, data.val, ExportParams(), bundle, [])
    return bundle
