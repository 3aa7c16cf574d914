"""Which samples would teach a model most (after Prabhu et al., 2021).

The samples are clustered by their features, with most weight on the doubtful ones and on those of
rare classes. The one at the centre of each cluster is chosen, so no two are alike.
"""

import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

DOUBT_POWER = 4
CANDIDATES_PER_CHOICE = 50
ITERATIONS = 20


def most_useful(
    features: np.ndarray, doubts: np.ndarray, classes: Sequence[Sequence[str]], count: int
) -> list[int]:
    """Their rows, the most doubtful first. `classes` are those that the model gave each."""
    frequency = Counter(name for own in classes for name in set(own))
    rarest = [min(map(frequency.__getitem__, own), default=len(classes)) for own in classes]
    weights = (doubts + 1e-3) ** DOUBT_POWER / np.sqrt(rarest)
    rows = np.argsort(-weights, kind="stable")[: CANDIDATES_PER_CHOICE * count]
    if len(rows) <= count:
        return list(rows.tolist())
    points = normalize(features[rows] - features.mean(0))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # of equal samples
        clusters = KMeans(count, n_init=1, max_iter=ITERATIONS, random_state=0)
        clusters.fit(points, sample_weight=weights[rows])
    away = np.square(points - clusters.cluster_centers_[clusters.labels_]).sum(1)
    nearest_first = np.argsort(away, kind="stable")
    _, firsts = np.unique(clusters.labels_[nearest_first], return_index=True)
    central = nearest_first[firsts]
    spare = np.setdiff1d(np.arange(len(rows)), central)[: count - len(central)]
    return list(rows[np.sort([*central, *spare])].tolist())
