from paddleline.training.params import BaseFitParams, BaseTrainParams


class FitParams(BaseFitParams):
    mean_weight: float = 0.5


class TrainParams(FitParams, BaseTrainParams):
    model: str = "wide"
