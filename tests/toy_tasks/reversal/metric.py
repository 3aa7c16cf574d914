from paddleline.models.metric import MeanMetric, Unit


class ErrorRate(MeanMetric):
    name = "errors"
    title = "error rate"
    unit = Unit(lower_is_better=True)

    def records(self, outputs, targets, info):
        return {"wrong": (outputs["written"] != targets["answers"]).mean(1)}

    def sample_scores(self, records):
        return records["wrong"]


PART = ErrorRate()
