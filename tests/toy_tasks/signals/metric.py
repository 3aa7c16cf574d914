import numpy as np

from paddleline.models.metric import Metric, Unit


class RootMeanSquare(Metric):
    name = "rmse"
    title = "RMS error"
    unit = Unit("mV", lower_is_better=True, point=5)

    def records(self, outputs, targets, info):
        return {"squares": np.square(outputs["clean"] - targets["answers"]).mean(1)}

    def score(self, records):
        return 1000 * float(np.sqrt(records["squares"].mean()))


PART = RootMeanSquare()
