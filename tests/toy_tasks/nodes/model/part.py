import paddle
from paddle import nn
from paddle.nn import functional
from paddleline.tasks.nodes.data import Info
from paddleline.tasks.signals.model.part import perceptron

from paddleline.models.model import Model
from paddleline.training.objective import BaseObjective
from paddleline.training.part import ModelPart


class NeighbourMean(nn.Layer):
    def __init__(self, classes):
        super().__init__()
        self.message = perceptron(8, 128, 16)
        self.classify = nn.Linear(16, classes)

    def forward(self, features, starts, ends):
        totals = paddle.concat([paddle.zeros([1, 16]), self.message(features).cumsum(0)])
        sums = paddle.gather(totals, ends) - paddle.gather(totals, starts)
        return self.classify(sums / (ends - starts).astype("float32").unsqueeze(1))


class NodeClassifier(Model):
    def head_width(self):
        return 3

    def network_factory(self, architecture):
        return NeighbourMean

    def divergence(self, outputs, teacher):
        return functional.mse_loss(outputs[0], teacher[0])


class Objective(BaseObjective):
    def __init__(self, model):
        super().__init__()
        self._model = model

    def losses(self, batch):
        (logits,) = self._model.outputs_for(batch.inputs)
        classes = paddle.to_tensor(batch.targets["answers"])
        return {"class": functional.cross_entropy(logits, classes)}


class Part(ModelPart):
    model_class = NodeClassifier

    def start(self, train, data):
        return NodeClassifier(Info(architecture=train.model, **dict(data.info)), train.seed), None

    def objective(self, model, params, data, teacher):
        return Objective(model)


PART = Part()
