from functools import partial

import paddle
from paddle import nn
from paddle.nn import functional
from paddleline.tasks.sequences.data.part import ModelInfo

from paddleline.models.model import Model
from paddleline.training.objective import BaseObjective
from paddleline.training.part import ModelPart

WIDTHS = {"wide": 128, "narrow": 48}


class Network(nn.Layer):
    def __init__(self, classes, width):
        super().__init__()
        self.embed = nn.Embedding(10, 16)
        self.body = nn.Sequential(
            nn.Linear(16, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.classify = nn.Linear(width, classes)
        self.average = nn.Linear(width, 1)

    def forward(self, digits, mask):
        features = self.body((self.embed(digits) * mask.unsqueeze(-1)).mean(1))
        return self.classify(features), self.average(features)


class SequenceModel(Model):
    def head_width(self):
        return len(self.info.classes)

    def network_factory(self, architecture):
        return partial(Network, width=WIDTHS[architecture])

    def divergence(self, outputs, teacher):
        return sum(map(functional.mse_loss, outputs, teacher))

    def unprunable_layers(self):
        return ["body.2"]


class Objective(BaseObjective):
    def __init__(self, model, params, teacher):
        super().__init__()
        self._model = model
        self._params = params
        self._teacher = teacher

    def losses(self, batch):
        logits, mean = self._model.outputs_for(batch.inputs)
        targets = {name: paddle.to_tensor(values) for name, values in batch.targets.items()}
        losses = {
            "class": functional.cross_entropy(logits, targets["class"]),
            "mean": self._params.mean_weight * functional.mse_loss(mean, targets["mean"]),
        }
        if self._teacher:
            taught = [paddle.to_tensor(x) for x in self._teacher.run(batch.inputs).values()]
            losses["teacher"] = self._model.divergence([logits, mean], taught)
        return losses


class Part(ModelPart):
    model_class = SequenceModel

    def start(self, train, data):
        info = ModelInfo(architecture=train.model, **dict(data.info))
        return SequenceModel(info, train.seed), None

    def objective(self, model, params, data, teacher):
        return Objective(model, params, teacher)


PART = Part()
