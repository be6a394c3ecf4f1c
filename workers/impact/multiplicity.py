"""Corrections for the number of tests. NaN is no test."""

import numpy as np

from nia.workers.integration.panel import Array


def holm(p_values: Array) -> Array:
    """The chance of any false alarm (Holm, 1979)."""
    order = np.argsort(p_values)
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return adjusted


def q_values(p_values: Array) -> Array:
    """The expected share of false ones among the discoveries (Benjamini and Hochberg, 1995)."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))][::-1]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum.accumulate(
        p_values[order] * len(order) / np.arange(len(order), 0, -1)
    )
    return adjusted
