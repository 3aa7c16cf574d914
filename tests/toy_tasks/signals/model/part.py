import paddle
from paddle import nn
from paddle.nn import functional
from paddleline.tasks.signals.data import Info

from paddleline.models.model import Model
from paddleline.training.objective import BaseObjective, Update
from paddleline.training.part import ModelPart
from paddleline.training.step import TrainingStep


def perceptron(inputs, hidden, outputs):
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class Denoiser(Model):
    def head_width(self):
        return self.info.preprocessing.size

    def network_factory(self, architecture):
        return lambda size: perceptron(self.info.preprocessing.size, 128, size)

    def divergence(self, outputs, teacher):
        return functional.mse_loss(outputs[0], teacher[0])


class Adversarial(BaseObjective):
    def __init__(self, model):
        super().__init__()
        self._model = model
        self.own["critic"] = perceptron(model.head_width(), 32, 1)

    def updates(self):
        return [Update(self._critics_losses, ("loss.",)), Update(self.losses, ("model.",))]

    def losses(self, batch):
        (made,) = self._model.outputs_for(batch.inputs)
        clean = paddle.to_tensor(batch.targets["answers"], "float32")
        fooling = (self.own["critic"](made) - 1).square().mean()
        return {"error": functional.mse_loss(made, clean), "fooling": 0.01 * fooling}

    def _critics_losses(self, batch):
        (made,) = self._model.outputs_for(batch.inputs)
        clean = paddle.to_tensor(batch.targets["answers"], "float32")
        critic = self.own["critic"]
        return {"real": (critic(clean) - 1).square().mean(), "made": critic(made).square().mean()}


class Step(TrainingStep):
    def optimizers(self, learned):
        if all(key.startswith("loss.") for key in learned):
            return [paddle.optimizer.Momentum(parameters=list(learned.values()))]
        return super().optimizers(learned)


class Part(ModelPart):
    model_class = Denoiser
    step_class = Step

    def start(self, train, data):
        return Denoiser(Info(architecture=train.model, **dict(data.info)), train.seed), None

    def objective(self, model, params, data, teacher):
        return Adversarial(model)


PART = Part()
