import numpy as np

from paddleline.models.metric import Metric


class MacroF1(Metric):
    name = "f1"
    title = "macro F1"

    def records(self, outputs, targets, info):
        return {"class": targets["class"], "answer": outputs["logits"].argmax(1)}

    def score(self, records):
        truth = records["class"][:, None] == np.unique(records["class"])
        given = records["answer"][:, None] == np.unique(records["class"])
        return float(np.mean(2 * (truth & given).sum(0) / (truth.sum(0) + given.sum(0))))


PART = MacroF1()
