"""The head that suits fixed features best."""

import warnings

import numpy as np

from paddleline.classes.data.info import ClassInfo
from paddleline.classes.data.targets import Labels
from paddleline.classes.model.objective import solved_head
from paddleline.classes.model.ridge import Linear

# scikit-learn's C, for features of mean squared length 1. From 10 to 100 it hardly matters.
INVERSE_PENALTY = 30
ITERATIONS = 200


def linear_head(features: np.ndarray, labels: Labels, info: ClassInfo) -> Linear:
    """Logistic regression. With many classes and few samples, it beats ridge by several points."""
    from sklearn.exceptions import ConvergenceWarning  # slow to import
    from sklearn.linear_model import LogisticRegression

    present = np.unique(labels[:, 0])
    if info.is_multi_label or len(present) < 2:
        return solved_head(features, labels, len(info.classes), info.is_multi_label)
    centre = features.mean(0)
    length = np.sqrt(features.var(0).sum()) or 1
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")
        regression = LogisticRegression(C=INVERSE_PENALTY, max_iter=ITERATIONS)
        regression.fit((features - centre) / length, labels[:, 0])
    slopes, intercepts = regression.coef_.T / length, regression.intercept_
    if len(present) == 2:  # it has fitted the difference of the two logits
        slopes, intercepts = slopes * [-0.5, 0.5], intercepts * [-0.5, 0.5]
    weight = np.zeros((features.shape[1], len(info.classes)))
    bias = np.full(len(info.classes), intercepts.min() - 1)  # for a class that has no sample
    weight[:, present], bias[present] = slopes, intercepts - centre @ slopes
    return Linear(weight, bias)
