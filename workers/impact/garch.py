"""The market model with GARCH(1, 1) errors, by maximum likelihood."""

import numpy as np

from nia.workers.impact.fit import Fit, Garch
from nia.workers.integration.panel import Events, daily


def fit_garch(ordinary: Fit) -> Garch:
    """Variances are forecast from the estimation window's end, so the news cannot raise them."""
    from arch import arch_model

    regressions, (firm, day0), impact = ordinary.regressions, ordinary.events, ordinary.impact
    exchange = Events(ordinary.panel.exchange[firm], day0)
    stock = daily(regressions.excess, ordinary.events, impact.estimation, 0)
    market = daily(regressions.regressors[1], exchange, impact.estimation, 0)
    ahead = np.arange(impact.span[0], impact.span[1] + 1) - impact.estimation[1]
    coefficients, variances = (
        np.full((2, len(firm)), np.nan),
        np.full((len(firm), len(ahead)), np.nan),
    )
    for at, (seen, sigma) in enumerate(zip(ordinary.observed, ordinary.sigma, strict=True)):
        # The optimiser expects a variance near one.
        model = arch_model(
            stock[at, seen] / sigma, market[at, seen, None] / sigma, "LS", rescale=False
        )
        found = model.fit(disp="off", show_warning=False)
        if found.convergence_flag == 0:
            alpha, beta, omega, shock, memory = found.params
            coefficients[:, at] = alpha * sigma, beta
            residual, volatility = (
                np.asarray(v)[-1] for v in (found.resid, found.conditional_volatility)
            )
            following = omega + shock * residual**2 + memory * volatility**2
            decay = (shock + memory) ** np.arange(ahead[-1])
            path = following * decay + omega * (np.cumsum(decay) - decay)
            variances[at] = sigma**2 * path[ahead - 1]
    return Garch(coefficients, variances)
