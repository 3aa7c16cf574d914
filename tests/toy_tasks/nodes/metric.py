from paddleline.models.metric import MeanMetric


class Accuracy(MeanMetric):
    name = "top1"
    title = "accuracy"

    def records(self, outputs, targets, info):
        return {"is_right": outputs["logits"].argmax(1) == targets["answers"]}

    def sample_scores(self, records):
        return records["is_right"].astype(float)


PART = Accuracy()
