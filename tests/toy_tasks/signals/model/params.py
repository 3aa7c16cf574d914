from paddleline.training.params import BaseFitParams, BaseTrainParams

FitParams = BaseFitParams


class TrainParams(FitParams, BaseTrainParams):
    model: str = "toy"
