"""Independent answers from PyTorch, torchvision and timm, served to the `reference` fixture.

It runs in an environment of its own, so the project does not depend on them.
"""

import pickle
import random
import sys
import traceback

import numpy as np
import timm
import torch
from PIL import Image
from safetensors.torch import save_file
from timm.data import auto_augment
from torch.nn import functional
from torchvision import transforms

torch.set_num_threads(1)


def timm_logits(name, images, pretrained, save_to=None):
    """Without `pretrained`, every tensor is random, batch norm's statistics too."""
    torch.manual_seed(0)
    model = timm.create_model(name, pretrained=pretrained).eval()
    if not pretrained:
        for key, tensor in model.state_dict().items():
            if tensor.ndim == 1:
                positive = key.endswith(("weight", "running_var"))
                tensor.copy_(torch.rand_like(tensor) * 0.5 + (0.5 if positive else -0.25))
        save_file(model.state_dict(), save_to)
    config = model.pretrained_cfg
    pixels = torch.from_numpy(images).permute(0, 3, 1, 2) / 255
    with torch.no_grad():
        return model(transforms.Normalize(config["mean"], config["std"])(pixels)).numpy()


def resize_and_crop(pixels, resize, size, interpolation):
    mode = transforms.InterpolationMode(interpolation)
    steps = transforms.Compose([transforms.Resize(resize, mode), transforms.CenterCrop(size)])
    return np.asarray(steps(Image.fromarray(pixels)))


def crop_boxes(shape, area, ratio, count):
    torch.manual_seed(0)
    image = torch.zeros(3, *shape)
    return [transforms.RandomResizedCrop.get_params(image, area, ratio) for _ in range(count)]


def adjust(name, pixels, amount):
    image = torch.from_numpy(pixels).permute(2, 0, 1)
    adjusted = getattr(transforms.functional, f"adjust_{name}")(image, amount)
    return adjusted.permute(1, 2, 0).numpy()


def timm_operation(name, pixels, magnitude, fill):
    """Its results for both signs, where the operation has one."""
    hparams = {"img_mean": fill, "interpolation": Image.Resampling.BILINEAR}
    operation = auto_augment.AugmentOp(name, prob=1, magnitude=magnitude, hparams=hparams)
    random.seed(0)
    return [np.asarray(operation(Image.fromarray(pixels))) for _ in range(12)]


def timm_autoaugment_policy():
    policy = auto_augment.auto_augment_policy_original({})
    return [[(op.name, op.prob, op.magnitude) for op in steps] for steps in policy]


def loss_and_gradient(name, logits, targets, options):
    logits = torch.tensor(logits, requires_grad=True)
    loss = getattr(functional, name)(logits, torch.tensor(targets), **options)
    loss.backward()
    return loss.item(), logits.grad.numpy()


def optimize(name, options, weights, gradients, rates):
    """The weights after one step per gradient. Only those with two or more axes decay."""
    tensors = [torch.tensor(values, requires_grad=True) for values in weights]
    groups = [{"params": [t], **({} if t.ndim > 1 else {"weight_decay": 0})} for t in tensors]
    optimizer = getattr(torch.optim, name)(groups, **options)
    for step, rate in zip(gradients, rates, strict=True):
        for group, tensor, gradient in zip(optimizer.param_groups, tensors, step, strict=True):
            group["lr"], tensor.grad = rate, torch.tensor(gradient)
        optimizer.step()
    return [tensor.detach().numpy() for tensor in tensors]


def warm_cosine_rates(steps, rise):
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
    schedulers = torch.optim.lr_scheduler
    phases = [
        schedulers.LinearLR(optimizer, 1 / rise, total_iters=rise - 1),
        schedulers.CosineAnnealingLR(optimizer, steps - rise),
    ]
    schedule = schedulers.SequentialLR(optimizer, phases, [rise])
    rates = []
    for _ in range(steps):
        rates.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        schedule.step()
    return rates


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    while sys.stdin.buffer.peek(1):
        function, args = pickle.load(sys.stdin.buffer)
        try:
            answer = globals()[function](*args)
        except Exception:
            answer = RuntimeError(traceback.format_exc())
        pickle.dump(answer, answers)
        answers.flush()
