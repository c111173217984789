"""The starts and refinements for any table, as a scikit-learn estimator."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from kseg.cluster import loop, mixture
from kseg.cluster.cells import Cloud
from kseg.cluster.methods import REFINEMENTS, STARTS
from kseg.cluster.options import Options
from kseg.cluster.points import Clusters, Points, cheapest
from kseg.cluster.seeding import Seeds
from kseg.cluster.table import ExactCloud, table_cloud
from kseg.segmentation.settings import DEFAULTS, DESCRIPTIONS, checked
from kseg.support.arrays import Array, without_blas_threads

MAX_CLUSTERS = 256  # half of the candidates among which subtractive starts are picked
# The automatic kernel width over the rows' RMS distance from their mean, as for a usual photo.
_SIGMA_PER_SPREAD = 1.25
# EM's variance floor is this share of a column's variance within clusters,
_REGULARIZATION = 1e-6
# plus this share of its largest square, which keeps the floor clear of rounding errors.
_ROUNDING = 1e-13
_SMALLEST_MOVE = 1e-9  # levels; a centre can move by less through rounding alone
_SHARED_SETTINGS = (
    "refine",
    "ra",
    "rb",
    "kernel",
    "tolerance",
    "fuzziness",
    "hesitation",
    "yager",
    "sugeno",
)


def _has_memberships(clusterer: "Clusterer") -> bool:
    return any(
        name == clusterer.refine and method.memberships for name, method in REFINEMENTS.items()
    )


class Clusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Cluster the rows of a table with any of kseg's starts and refinements.

    Distances are Euclidean in the table's own units, so standardise columns whose units differ.
    The default start needs no seed: it gives the same clusters for the same rows in any order.

    Parameters
    ----------
    n_clusters : int, 1 to 256
    init : "kernel-subtractive", "subtractive", "kmeans++", "random", or k x d starting centres
    refine : "kmeans", "fcm", "ifcm", "em" or "none"
        Fuzzy c-means, its intuitionistic form and the Gaussian mixture have `predict_proba`.
        "em" begins where k-means ends, as scikit-learn's `GaussianMixture` does.
    ra, rb, sigma : float or "auto"
        The subtractive radii and the kernel's width. The widest column's range counts as 1.
    kernel, fuzziness, hesitation, yager, sugeno
        As for `kseg.segment`.
    tolerance : float
        Refining stops when no coordinate of a centre moves this far. The unit is the RMS
        difference, per column, between the rows and their nearest starts.
    random_state : int, RandomState or None
        For the "random" and "kmeans++" starts.

    Attributes
    ----------
    cluster_centers_, starts_ : k x d, in the table's units
    labels_ : n integers: each row's nearest centre or, for "em", its most probable component
    inertia_ : the weighted sum of squared distances from the rows to their clusters' centres
    n_iter_ : the rounds of refinement, including those on a sample of a long table
    ra_, rb_, sigma_ : the values used, or None if the start has none
    covariances_, weights_ : k x d x d and k, the mixture's parameters; None unless "em"
    n_features_in_, feature_names_in_ : as throughout scikit-learn

    Examples
    --------
    >>> import kseg
    >>> fit = kseg.Clusterer(n_clusters=2).fit([[1, 0], [1, 2], [1, 1], [9, 0], [9, 2]])
    >>> fit.labels_.tolist()
    [0, 0, 0, 1, 1]
    >>> fit.cluster_centers_.round(6).tolist()
    [[1.0, 1.0], [9.0, 1.0]]
    >>> fit.predict([[8, 5]]).tolist()
    [1]
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        init: str | ArrayLike = "kernel-subtractive",
        refine: str = "kmeans",
        ra: float | str = "auto",
        rb: float | str = "auto",
        kernel: str = DEFAULTS.kernel,
        sigma: float | str = "auto",
        tolerance: float = 0.002,
        fuzziness: float = DEFAULTS.fuzziness,
        hesitation: str = DEFAULTS.hesitation,
        yager: float = DEFAULTS.yager,
        sugeno: float = DEFAULTS.sugeno,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.refine = refine
        self.ra = ra
        self.rb = rb
        self.kernel = kernel
        self.sigma = sigma
        self.tolerance = tolerance
        self.fuzziness = fuzziness
        self.hesitation = hesitation
        self.yager = yager
        self.sugeno = sugeno
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the n x d table. A row of weight 2 counts as two rows; `y` is ignored."""
        rows = validate_data(self, X, dtype=np.float64, order="C")
        weights = _checked_weights(sample_weight, len(rows))
        self._check_n_clusters(len(rows))
        with without_blas_threads():
            cloud, self._scaling = table_cloud(rows, weights)
            self._options = self._checked_options(cloud.points)
            seeds = self._seeds(cloud)
            trace = _refined(cloud, seeds.centers, self._options)
        if trace.stop == "round limit":
            message = f"Stopped after {trace.rounds} rounds, before the centres had settled."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        if len(cloud.points) < self.n_clusters:
            message = (
                f"The number of distinct rows with weight, {len(cloud.points)}, is below "
                f"n_clusters={self.n_clusters}, so some centres are repeated."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self._keep(seeds, trace)
        self.labels_, self.inertia_ = self._labels_and_inertia(rows, weights)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The cluster of each of n rows, as in `labels_`."""
        return _assigned(self._points(self._checked_rows(X)), self._clusters)

    @available_if(_has_memberships)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike) -> Array:
        """n x k fuzzy memberships or component probabilities. Each row sums to 1."""
        points = self._points(self._checked_rows(X))
        memberships = REFINEMENTS[self._options.refine].memberships
        if memberships is None:
            raise ValueError("refine has changed since the fit, so fit again")
        blocks = points.map(
            lambda block: memberships(self._clusters, block.x, self._options), self._n_features_out
        )
        return np.hstack(blocks).T

    def transform(self, X: ArrayLike) -> Array:
        """n x k distances from the rows to the centres, in the table's units."""
        rows = self._checked_rows(X)
        return cdist(self._scaling.to_levels(rows), self._clusters.centers) * self._scaling.level

    def score(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the inertia of these rows, so that higher is better."""
        rows = self._checked_rows(X)
        return -self._labels_and_inertia(rows, _checked_weights(sample_weight, len(rows)))[1]

    def _check_n_clusters(self, row_count: int) -> None:
        k = self.n_clusters
        if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= k <= MAX_CLUSTERS:
            raise ValueError(
                f"n_clusters must be a whole number from 1 to {MAX_CLUSTERS}, not {k!r:.40}"
            )
        if row_count < k:
            raise ValueError(f"n_samples={row_count} should be >= n_clusters={k}")

    def _checked_options(self, points: Points) -> Options:
        if isinstance(self.init, str) and self.init not in STARTS:
            raise ValueError(
                f"init must be one of {', '.join(STARTS)}, or an array of centres, "
                f"not {self.init!r:.40}"
            )
        sigma = self.sigma
        if isinstance(sigma, str) and sigma == "auto":
            squares = np.einsum("cm,cm->m", points.values, points.values)
            spread = np.sqrt(np.average(squares, weights=points.weights)) / 255
            sigma = float(
                np.clip(round(_SIGMA_PER_SPREAD * spread, 3), *DESCRIPTIONS["sigma"].range)
            )
        is_random = isinstance(self.init, str) and "seed" in STARTS[self.init].uses
        return Options(
            init=self.init if isinstance(self.init, str) else None,
            sigma=checked("sigma", sigma),
            seed=check_random_state(self.random_state).randint(2**31 - 1) if is_random else 0,
            **{name: checked(name, getattr(self, name)) for name in _SHARED_SETTINGS},
        )

    def _seeds(self, cloud: Cloud) -> Seeds:
        if isinstance(self.init, str):
            k = min(int(self.n_clusters), len(cloud.points))
            return STARTS[self.init].pick(cloud, k, self._options)
        shape = int(self.n_clusters), self.n_features_in_
        if np.shape(self.init) != shape:
            raise ValueError(
                f"init must have the shape (n_clusters, n_features) = {shape}, "
                f"not {np.shape(self.init)}"
            )
        starts = check_array(self.init, dtype=np.float64, input_name="init")
        return Seeds(self._scaling.to_levels(starts))

    def _keep(self, seeds: Seeds, trace: loop.Trace) -> None:
        """Set the fitted attributes, repeating centres if there are fewer than n_clusters."""
        order = np.arange(self.n_clusters) % len(seeds.centers)
        clusters = trace.states[-1].reordered(order)
        self.covariances_ = self.weights_ = None
        if clusters.covariances is not None and clusters.priors is not None:
            clusters = replace(clusters, priors=clusters.priors / np.bincount(order)[order])
            self.covariances_ = clusters.covariances * np.square(self._scaling.level)
            self.weights_ = clusters.priors
        self._clusters: Clusters = clusters
        self._n_features_out = len(order)
        self.cluster_centers_ = self._scaling.from_levels(clusters.centers)
        self.starts_ = self._scaling.from_levels(seeds.centers[order])
        self.n_iter_ = trace.rounds
        self.ra_, self.rb_ = seeds.ra, seeds.rb
        has_kernel = isinstance(self.init, str) and "sigma" in STARTS[self.init].uses
        self.sigma_ = self._options.sigma if has_kernel else None

    def _checked_rows(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "cluster_centers_")
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _points(self, rows: Array) -> Points:
        values = self._scaling.to_levels(rows).T
        return Points(values, np.ones(len(rows)), values)

    def _labels_and_inertia(self, rows: Array, weights: Array) -> tuple[Array, float]:
        labels = _assigned(self._points(rows), self._clusters)
        residuals = self.cluster_centers_.take(labels, axis=0)
        residuals -= rows
        return labels, float(np.einsum("nc,nc->n", residuals, residuals) @ weights)


def _assigned(points: Points, clusters: Clusters) -> Array:
    blocks = points.map(
        lambda block: cheapest(mixture.costs(clusters, block.x)), len(clusters.centers)
    )
    return np.concatenate(blocks, dtype=np.int32)


def _refined(cloud: Cloud, starts: Array, options: Options) -> loop.Trace:
    """Refine with a tolerance and a variance floor that suit the clusters' own size.

    The table's range would not do: one outlier can make it any size.
    """
    earlier: tuple[Clusters, ...] = ()
    if options.refine == "em":
        # In many dimensions the rows nearest to a single row are too poor a first guess for EM.
        states = _refined(cloud, starts, replace(options, refine="kmeans")).states
        earlier, starts = states[:-1], states[-1].centers
    points = cloud.rough
    residuals = points.values - starts[_assigned(points, Clusters(starts))].T
    variances = np.average(np.square(residuals), axis=1, weights=points.weights)
    if options.refine == "em":
        largest = np.square(cloud.points.values).max(axis=1)
        floor = _REGULARIZATION * variances + _ROUNDING * largest
        # A constant column is the same in every component, so any variance does for it.
        floor[floor == 0] = _ROUNDING
        # Full covariances overfit a sample of a wide table, and EM does not recover from that.
        cloud = ExactCloud(replace(cloud.points, variance_floor=floor))
    tolerance = max(options.tolerance * float(np.sqrt(variances.mean())), _SMALLEST_MOVE)
    trace = loop.refine(cloud, starts, replace(options, tolerance=tolerance), work_limit=None)
    return replace(trace, states=earlier + trace.states)


def _checked_weights(sample_weight: ArrayLike | None, row_count: int) -> Array:
    if sample_weight is None:
        return np.ones(row_count)
    if np.isscalar(sample_weight):
        sample_weight = np.full(row_count, sample_weight)
    weights = check_array(
        sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight"
    )
    if weights.shape != (row_count,):
        raise ValueError(f"sample_weight must have the shape ({row_count},), not {weights.shape}")
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must not be negative, or all zero")
    return weights
