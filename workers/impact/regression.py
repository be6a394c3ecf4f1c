"""Least squares, with errors that allow for clusters or for serial correlation."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from nia.contracts.results import LEVEL
from nia.workers.integration.panel import Array, Index

FEWEST_CLUSTERS = 10
"""With fewer, clustered errors are far too small."""


class Clusters(NamedTuple):
    by: str
    codes: Index


def clusters_of(events: pd.DataFrame) -> Clusters:
    """The coarsest that has enough. Events on a few dates can only be told apart by firm."""
    dates = events["day0"].to_numpy()
    choices = {"month": dates.astype("M8[M]"), "day": dates, "firm": events["firm"].to_numpy()}
    for by, values in choices.items():
        codes, distinct = pd.factorize(values)
        if len(distinct) >= FEWEST_CLUSTERS:
            return Clusters(by, codes)
    return Clusters("", np.zeros(len(events), np.intp))


def clustered(outcome: Array, terms: pd.DataFrame, codes: Index) -> pd.DataFrame:
    """With Stata's small-sample factor, and t on one less than the number of clusters."""
    coefficients, scores, bread = _least_squares(outcome, terms)
    (n, k), count = scores.shape, int(codes.max()) + 1
    sums = np.column_stack([np.bincount(codes, column) for column in scores.T])
    factor = count / (count - 1) * (n - 1) / (n - k) if count > 1 and n > k else np.nan
    return _table(terms, coefficients, factor * bread @ sums.T @ sums @ bread, count - 1)


def newey_west(outcome: Array, terms: pd.DataFrame, lags: int) -> pd.DataFrame:
    """Bartlett's weights, and no small-sample factor (Newey and West, 1987)."""
    coefficients, scores, bread = _least_squares(outcome, terms)
    meat = scores.T @ scores
    for lag in range(1, lags + 1):
        product = scores[lag:].T @ scores[:-lag]
        meat += (1 - lag / (lags + 1)) * (product + product.T)
    return _table(terms, coefficients, bread @ meat @ bread, len(outcome) - len(bread))


def independent(terms: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that earlier ones already span."""
    values = terms.to_numpy(float)
    values = values / np.linalg.norm(values, axis=0).clip(1e-300)
    products, kept = values.T @ values, list[int]()
    for at in range(len(products)):
        if np.linalg.matrix_rank(products[np.ix_([*kept, at], [*kept, at])], 1e-11) > len(kept):
            kept.append(at)
    return terms.iloc[:, kept]


def _least_squares(outcome: Array, terms: pd.DataFrame) -> tuple[Array, Array, Array]:
    values = terms.to_numpy(float)
    sizes = np.linalg.norm(values, axis=0)  # a feature in dollars stands beside one in fractions
    inverse = np.linalg.pinv(values / sizes) / sizes[:, None]
    coefficients = inverse @ outcome
    return coefficients, values * (outcome - values @ coefficients)[:, None], inverse @ inverse.T


def _table(
    terms: pd.DataFrame, coefficients: Array, covariance: Array, freedom: int
) -> pd.DataFrame:
    variances = np.diag(covariance)
    errors = np.sqrt(np.where(variances > 0, variances, np.nan))
    reach = stdtrit(freedom, 1 - LEVEL / 2) * errors
    return pd.DataFrame(
        {
            "term": terms.columns,
            "coefficient": coefficients,
            "error": errors,
            "t": coefficients / errors,
            "p_value": 2 * stdtr(freedom, -abs(coefficients / errors)),
            "ci_low": coefficients - reach,
            "ci_high": coefficients + reach,
        }
    )
