from nia.contracts.messages import MeasureImpact
from nia.infra.ledger import Outcome
from nia.infra.store import Store
from nia.infra.tasks import handles
from nia.workers.impact.models import market_model
from nia.workers.impact.windows import cumulate, curve, summarise_windows
from nia.workers.integration.panel import Panel


@handles(MeasureImpact)
def measure_impact(job: MeasureImpact, store: Store) -> Outcome:
    run = store.run(job.run)
    impact, panel = run.study.impact, Panel(**store.artefacts.get_arrays(run.pins["panel"]))
    fit = market_model(panel, impact)
    by_event = {"alpha": fit.alpha, "beta": fit.beta, "abnormal": fit.abnormal}
    return Outcome(
        pins={
            "fit": store.artefacts.put_arrays(by_event | {"cars": cumulate(fit.abnormal, impact)}),
            "windows": store.artefacts.put_frame(summarise_windows(fit, panel.session, impact)),
            "curve": store.artefacts.put_frame(curve(fit, panel.session, impact)),
        }
    )
