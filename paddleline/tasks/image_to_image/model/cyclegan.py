"""CycleGAN (Zhu et al., 2017): a critic for each of two domains, and a way there and back.

Its two generators share their filters, and differ in how they scale and shift each map (Gu and Ye,
2021). So one small network serves both directions, and pruning and INT8 apply to both.
"""

import numpy as np

from paddleline.data.cache import Batch
from paddleline.generative.objective import Adversarial, Contest, Losses, planes_of
from paddleline.models.device_tensors import floats
from paddleline.tasks.image_to_image.model import stargan

Network = stargan.Network


class Objective(Adversarial):
    def add_critics(self) -> None:
        for domain in "ab":
            self.add_critic(domain, self.model.info.preprocessing.channels, depth=3)

    def play(self, batch: Batch) -> tuple[list[Contest], Losses]:
        """Each sample comes with a partner from the other domain."""
        own, partners = batch.inputs["images"], batch.targets["partners"]
        is_a = batch.targets["has"][:, :1, None, None] > 0
        real = planes_of(np.vstack([np.where(is_a, own, partners), np.where(is_a, partners, own)]))
        domains = floats(np.eye(2).repeat(len(own), axis=0))

        made = self.generated(real, 1 - domains)
        losses = {"cycle": 2 * self.reconstruction(self.generated(made, domains), real)}
        if self.params.identity:
            moved = (self.generated(real, domains) - real).abs().mean()
            losses["identity"] = 2 * self.params.identity * moved
        (real_a, real_b), (made_b, made_a) = real.split(2), made.split(2)
        contests = [Contest(self.own["a"], real_a, made_a), Contest(self.own["b"], real_b, made_b)]
        return contests, losses
