"""Removes whole channels until a model fits its budget of multiply-accumulates."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from paddleline.compress.channels import ChannelGroup, find_channel_groups
from paddleline.errors import UserError
from paddleline.models.classifier import Classifier, Weights
from paddleline.models.cost import macs_by_weight


def prune_to_budget(model: Classifier, keep_macs: float, multiple: int) -> Classifier:
    """A narrower copy of the model."""
    groups = find_channel_groups(model)
    widths = choose_widths(groups, macs_by_weight(model), keep_macs, multiple)
    original, weights = model.weights(), model.weights()
    for group, width in zip(groups, widths, strict=True):
        kept = np.sort(np.argsort(-fpgm(original, group), kind="stable")[:width])
        for key, axis in group.slices:
            weights[key] = weights[key].take(kept, axis)
    smaller = Classifier(model.info)
    smaller.set_weights(weights)
    return smaller


def fpgm(weights: Weights, group: ChannelGroup) -> np.ndarray:
    """Each channel's worth: filters near the geometric median are the easiest for the others to
    stand in for (He et al., 2019). Every convolution of the group has an equal vote."""
    worth = np.zeros(group.width)
    for key in group.filters:
        distances = squareform(pdist(weights[key].reshape(group.width, -1))).sum(1)
        worth += distances / (distances.mean() or 1)
    return worth


def choose_widths(
    groups: list[ChannelGroup], macs: dict[str, int], keep_macs: float, multiple: int
) -> list[int]:
    """Narrow the groups evenly, to multiples of `multiple` unless the budget needs less."""
    widths = [group.width for group in groups]

    def share_of_macs() -> float:
        left = {key: float(count) for key, count in macs.items()}
        for group, width in zip(groups, widths, strict=True):
            for key in (key for key, _ in group.slices if key in left):
                left[key] *= width / group.width
        return sum(left.values()) / sum(macs.values())

    while share_of_macs() > keep_macs:
        narrower = [(width - 1) // multiple * multiple for width in widths]
        if any(narrower):
            least_cut = max(range(len(groups)), key=lambda i: narrower[i] / groups[i].width)
            widths[least_cut] = narrower[least_cut]
        elif multiple > 1:
            multiple //= 2
        else:
            raise UserError(f"prune.macs: this model cannot go below {share_of_macs():.2g}.")
    return widths
