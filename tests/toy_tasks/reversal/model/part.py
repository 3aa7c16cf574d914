import paddle
from paddle import nn
from paddle.nn import functional
from paddleline.tasks.reversal.data import START, WIDTH, Info
from paddleline.tasks.signals.model.part import perceptron

from paddleline.models.model import Model
from paddleline.training.objective import BaseObjective
from paddleline.training.part import ModelPart


class DecoderStep(nn.Layer):
    def __init__(self, digits):
        super().__init__()
        self.embed = nn.Embedding(START + 1, WIDTH)
        self.advance = nn.Linear(WIDTH, WIDTH)
        self.classify = nn.Linear(WIDTH, digits)

    def forward(self, state, token):
        state = paddle.tanh(self.advance(state) + self.embed(token))
        return self.classify(state), state


class Encoder(nn.Layer):
    def __init__(self, digits):
        super().__init__()
        self.embed = nn.Embedding(digits, 16)
        self.encode = perceptron(4 * 16, 256, WIDTH)
        self.step = DecoderStep(digits)

    def forward(self, digits):
        return self.encode(self.embed(digits).flatten(1))


class Reverser(Model):
    def head_width(self):
        return 10

    def network_factory(self, architecture):
        return Encoder

    def divergence(self, outputs, teacher):
        return functional.mse_loss(outputs[0], teacher[0])


class TeacherForced(BaseObjective):
    def __init__(self, model):
        super().__init__()
        self._model = model

    def losses(self, batch):
        (state,) = self._model.outputs_for(batch.inputs)
        token = paddle.full([len(state)], START, "int64")
        losses = {}
        for place, wanted in enumerate(paddle.to_tensor(batch.targets["answers"]).T):
            logits, state = self._model.network.step(state, token)
            losses[f"digit {place}"] = functional.cross_entropy(logits, wanted)
            token = wanted
        return losses


class Part(ModelPart):
    model_class = Reverser

    def start(self, train, data):
        return Reverser(Info(architecture=train.model, **dict(data.info)), train.seed), None

    def objective(self, model, params, data, teacher):
        return TeacherForced(model)


PART = Part()
