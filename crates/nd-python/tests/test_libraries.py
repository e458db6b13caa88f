"""scikit-learn and SciPy compute on our arrays, agree with NumPy and return our type."""

import nd4rs as xp
import numpy as np
import pytest
import sklearn
from scipy import fft, integrate, ndimage, signal, special, stats
from scipy.cluster import hierarchy, vq
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

rng = np.random.default_rng(2)
X = rng.normal(size=(60, 5)) * [5, 4, 3, 2, 1] + 1
Y = X @ rng.normal(size=5) + rng.normal(size=60)
LABELS = np.digitize(Y, np.quantile(Y, [0.3, 0.7]))


def assert_agrees(function, *arrays):
    """The function returns an array, or a tuple of them."""
    expected = function(*arrays)
    with sklearn.config_context(array_api_dispatch=True):
        results = function(*map(xp.array, arrays))
    if not isinstance(expected, tuple):
        results, expected = (results,), (expected,)
    error = 1e-3 if arrays[0].dtype == np.float32 else 1e-8
    for ours, theirs in zip(results, expected, strict=True):
        assert type(ours) is xp.Array
        np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), error, error, strict=True)


@pytest.fixture(params=[np.float32, np.float64])
def x(request):
    return X.astype(request.param)


@pytest.mark.parametrize("solver", ["full", "covariance_eigh", "randomized"])
def test_pca(x, solver):
    def fit(x):
        pca = PCA(3, svd_solver=solver, power_iteration_normalizer="QR", random_state=0)
        scores = pca.fit_transform(x)
        return scores, pca.components_, pca.explained_variance_, pca.inverse_transform(scores)

    assert_agrees(fit, x)


def test_linear_discriminant_analysis(x):
    def fit(x, labels):
        lda = LinearDiscriminantAnalysis().fit(x, labels)
        # The sign of each direction is arbitrary.
        return lda.coef_, lda.predict(x), lda.predict_proba(x), abs(lda.transform(x))

    assert_agrees(fit, x, LABELS)


def test_ridge(x):
    def fit(x, y):
        ridge = Ridge(alpha=2.0, solver="svd").fit(x, y)
        return ridge.coef_, ridge.intercept_, ridge.predict(x)

    assert_agrees(fit, x, Y.astype(x.dtype))


def test_a_pipeline():
    def fit(x, labels):
        pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(x, labels)
        return pipeline.predict_proba(x), metrics.confusion_matrix(labels, pipeline.predict(x))

    assert_agrees(fit, X, LABELS)


SCIPY = {
    "zscore": lambda x: stats.zscore(x, ddof=1),
    "moments": lambda x: (stats.skew(x), stats.kurtosis(x), stats.gmean(abs(x))),
    "ttest_ind": lambda x: tuple(stats.ttest_ind(x[:30], x[30:])),
    "pearsonr": lambda x: tuple(stats.pearsonr(x[:, 0], x[:, 1])),
    "ranks": lambda x: (stats.rankdata(x, axis=0), stats.quantile(x, 0.3)),
    "softmax": lambda x: (special.softmax(x, axis=1), special.logsumexp(x, axis=0)),
    "special": lambda x: (special.erf(x), special.gammaln(x), special.ndtr(x), special.i0(x)),
    "gammainc": lambda x: special.gammainc(abs(x), 2.0),
    "fft": lambda x: (fft.fft(x), fft.irfft(fft.rfft(x, axis=0), axis=0), fft.dct(x)),
    "vq": lambda x: (vq.whiten(x), *vq.kmeans2(x, x[:3], minit="matrix")),
    "linkage": lambda x: hierarchy.linkage(x, "ward"),
    "fftconvolve": lambda x: signal.fftconvolve(x, x[:4, :2], mode="same"),
    "hilbert": lambda x: signal.hilbert(x, axis=0),
    "resample": lambda x: signal.resample(x, 25),
    "gaussian_filter": lambda x: ndimage.gaussian_filter(x, 1.0),
    "simpson": lambda x: integrate.simpson(x, axis=0),
}


@pytest.mark.parametrize("name", SCIPY)
def test_scipy(name):
    assert_agrees(SCIPY[name], X)
