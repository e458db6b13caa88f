"""Cases of the metrics, against scikit-learn, and of the KD-tree, against SciPy."""

import numpy as np
from case import Case, Near, covers, require
from draw import Draw
from dtypes import F64, Arr, eps, wide
from scipy import spatial, stats
from sklearn import calibration, metrics


def close(value: object) -> Near:
    return Near(value, F64, 64, 64 * eps(F64))


def probabilities(draw: Draw, shape: tuple[int, ...]) -> Arr:
    """Some of them are tied, or lie on the edge of a bin."""
    return np.round(draw.numbers.random(shape), draw.choice([1, 2, 9]))


def flags(draw: Draw, shape: tuple[int, ...]) -> Arr:
    """Each column has both values."""
    labels = wide(draw.numbers.random(shape) < draw.uniform(0.1, 0.9))
    labels[0], labels[1] = 0, 1
    return labels


def averages(actual: Arr, chosen: Arr) -> Near:
    scores = []
    for average in ["macro", "micro", "weighted"]:
        scores += metrics.precision_recall_fscore_support(actual, chosen, average=average)[:3]
        scores.append(metrics.fbeta_score(actual, chosen, beta=2, average=average))
    return close(np.array(scores))


@covers([F64], "classification")
def classification(draw: Draw, name: str) -> Case:
    count, classes = draw.length(60, 1), np.arange(draw.randint(3, 7))
    actual, scores = draw.numbers.choice(classes, count), probabilities(draw, (count, classes.size))
    chosen = scores.argmax(1)
    whole = [
        metrics.accuracy_score(actual, chosen),
        metrics.matthews_corrcoef(actual, chosen),
        metrics.top_k_accuracy_score(actual, scores, k=2, labels=classes),
    ]
    wanted = [
        metrics.confusion_matrix(actual, chosen, labels=classes),
        close(np.array(whole)),
        averages(actual, chosen),
    ]
    return Case(
        [wide(actual if draw.chance(0.5) else actual[:, None] == classes), scores],
        [],
        lambda: wanted,
    )


@covers([F64], "multi_label")
def multi_label(draw: Draw, name: str) -> Case:
    shape = (draw.length(40, 2), draw.randint(2, 4))
    labels, scores = flags(draw, shape), probabilities(draw, shape)
    each = [metrics.matthews_corrcoef(*pair) for pair in zip(labels.T, scores.T > 0.5, strict=True)]
    return Case(
        [labels, scores], [], lambda: [close(np.array(each)), averages(labels, scores > 0.5)]
    )


@covers([F64], "regression")
def regression(draw: Draw, name: str) -> Case:
    labels = draw.numbers.normal(size=(draw.length(200, 3), draw.randint(1, 3)))
    predictions = labels + draw.numbers.normal(0, draw.choice([0.1, 2]), labels.shape)
    scores = [
        metrics.mean_squared_error,
        metrics.root_mean_squared_error,
        metrics.mean_absolute_error,
        metrics.r2_score,
    ]
    values = [score(labels, predictions) for score in scores]
    values.append(stats.pearsonr(labels, predictions).statistic.mean())
    return Case([labels, predictions], [], lambda: close(np.array(values)))


@covers([F64], "roc")
def roc(draw: Draw, name: str) -> Case:
    shape = (draw.length(80, 2), draw.randint(1, 3))
    labels, scores = flags(draw, shape), probabilities(draw, shape)
    rates = metrics.roc_curve(labels[:, 0], scores[:, 0], drop_intermediate=False)[:2]
    curve = metrics.precision_recall_curve(labels[:, 0], scores[:, 0])
    areas = [
        metrics.roc_auc_score(labels, scores),
        metrics.average_precision_score(labels, scores),
        metrics.auc(curve[1], curve[0]),
    ]
    return Case(
        [labels, scores], [], lambda: [close(np.array(each)) for each in [areas, *rates, *curve]]
    )


@covers([F64], "calibration")
def reliability(draw: Draw, name: str) -> Case:
    shape, bins = (draw.length(200, 2),), draw.choice([1, 3, 10, 50])
    labels, scores = flags(draw, shape), probabilities(draw, shape)
    wanted = [
        *calibration.calibration_curve(labels, scores, n_bins=bins),
        metrics.brier_score_loss(labels, scores),
    ]
    return Case([labels, scores], [bins], lambda: [close(each) for each in wanted])


@covers([F64], "nearest within")
def neighbours(draw: Draw, name: str) -> Case:
    dimension = draw.length(9, 1)
    points = draw.numbers.normal(size=(draw.length(3000, 1), dimension))
    queries = draw.numbers.normal(0, draw.choice([1, 4]), (draw.length(40), dimension))
    tree, k, radius = spatial.KDTree(points), draw.length(12, 1), draw.uniform(0, 2)

    def nearest() -> object:
        require(k <= len(points))
        distances, indices = tree.query(queries, range(1, k + 1))
        return [indices, close(distances)]

    def within() -> object:
        wanted: list[object] = []
        for query in queries:
            indices = np.array(tree.query_ball_point(query, radius), np.int64)
            distances = np.linalg.norm(points[indices] - query, axis=1)
            wanted += [indices[distances.argsort()], close(np.sort(distances))]
        return wanted

    return (
        Case([points, queries], [k], nearest)
        if name == "nearest"
        else Case([points, queries], [radius], within)
    )
