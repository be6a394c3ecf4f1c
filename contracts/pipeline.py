"""The order of the stages.

A plan is a list of steps. A step's jobs start together and may add jobs of their own; when
the last one closes, the next step starts.
"""

from nia.contracts import messages as m
from nia.contracts.requests import (
    CompareRequest,
    DictionaryRequest,
    ExposureRequest,
    ImportRequest,
    PreviewRequest,
    PricesRequest,
    Request,
    ScoreRequest,
    StudyRequest,
    TrainRequest,
)

Plan = list[list[type[m.Message]]]


def plan(request: Request) -> Plan:
    if isinstance(request, TrainRequest):
        return [[m.TrainTransformer if request.recipe.base else m.TrainModel]]
    if isinstance(request, CompareRequest):
        return [[m.PlanTrials], [m.CompareModels]]
    if isinstance(request, ScoreRequest):
        return [[m.SplitTexts], [m.JoinScores]]
    if isinstance(request, PreviewRequest):
        return [[m.PreviewFile]]
    if isinstance(request, PricesRequest):
        return [[m.PlanQuotes], [m.WriteQuotes]]
    if isinstance(request, DictionaryRequest):
        return [[m.BuildDictionary]]
    if isinstance(request, ExposureRequest):
        return [
            [m.CheckTheme],
            [m.SplitDocuments],
            [m.WriteThemes if request.classify else m.WritePanel],
        ]
    if isinstance(request, ImportRequest):
        return [[m.ReadCompanies, *checks(request)], [m.ReadNews], [m.AddArticles]]
    study, methods = request.study, request.methods
    fitting: list[tuple[object, list[type[m.Message]]]] = [
        (any(method.is_neural for method in methods), [m.PlanEmbeddings]),
        (study.topics, [m.PlanTopics]),
        (len(methods) > 1 or request.compared, [m.ChooseTopics]),
    ]
    fit = [step for wanted, step in fitting if wanted]
    curating: dict[str, Plan] = {
        "fit": [[m.SampleCollection], *fit, [m.AdoptTopics]],
        "compare": [[m.SampleCollection], *fit, [m.CompareTopics]],
        "explore": [[m.ReadCompanies], [m.ExploreTopics]],
        "edit": [[m.EditTopics]],
    }
    if request.purpose in curating:
        return curating[request.purpose]
    # Any story may be the first of a chain, so all are linked, on the cores that a fit leaves idle.
    # But where each article counts for every company, only the selected ones are.
    everyone = study.entities.match == "all"
    if study.topics and not everyone:
        fitting[1][1].append(m.PlanMentions)
    steps: list[tuple[object, list[type[m.Message]]]] = [
        # Every file is read first, so that a mistake in one shows in seconds.
        (True, [m.ReadCompanies if study.news else m.ReadEvents, m.ReadPrices, *checks(request)]),
        (request.factors, [m.ReadFactors]),
        (request.news, [m.ReadNews]),
        (study.news, [m.GatherCorpus]),
        *fitting,
        (study.topics, [m.PlanUnseen]),
        (study.news and (everyone or not study.topics), [m.PlanMentions]),
    ]
    counting: tuple[object, list[type[m.Message]]] = (
        study.exposure and study.exposure.dictionary,
        [m.PlanCounts],
    )
    if request.purpose == "exposure":
        return [*(step for wanted, step in (*steps, counting) if wanted), [m.WritePanel]]
    steps += [
        (study.news, [m.FindChains, *[m.PlanTones] * bool(study.sentiment)]),
        counting,
        (study.exposure, [m.SelectExposed]),
    ]
    if request.purpose == "prediction":
        steps += [(study.market.from_yahoo, [m.PlanFetches]), (True, [m.BuildSamples])]
        steps += [(True, [m.WritePrediction])]
    elif request.purpose == "funnel":  # a form asks at each change, which must not reach Yahoo
        steps += [(request.prices, [m.BuildEvents]), (True, [m.CountFunnel])]
    else:
        steps += [
            (study.market.from_yahoo, [m.PlanFetches]),
            (True, [m.BuildEvents]),
            (study.impact.model == "garch", [m.PlanGarch]),
            (True, [m.ScanImpact] if request.scan else [m.MeasureImpact, m.ExplainImpact]),
            (True, [m.WriteScan] if request.scan else [m.WriteReport, m.WriteReturns]),
        ]
    return [step for wanted, step in steps if wanted]


def checks(request: StudyRequest) -> list[type[m.Message]]:
    """A user's own sentiment model and dictionary are tried before any work that would wait."""
    model = m.CheckModel if request.scorer.is_neural else m.CheckLightModel
    wanted = [(request.scorer.kind != "built-in", model), (request.theme, m.CheckTheme)]
    return [check for is_given, check in wanted if is_given]


def scoring(request: StudyRequest) -> type[m.ScoreArticles]:
    return m.ScoreArticles if request.scorer.is_neural else m.ScoreArticlesLightly


def chain(profile: StudyRequest, *, has_model: bool, has_studies: bool) -> list[type[m.Batch]]:
    """The stages of a collection's articles. Each batch goes through them by itself."""
    stages: list[tuple[bool, type[m.Batch]]] = [
        (has_model, m.AssignTopics),
        (True, m.LinkArticles),
        (profile.study.live.sentiment, scoring(profile)),
        (has_studies, m.MatchStudies),
        (True, m.Announce),
    ]
    return [stage for wanted, stage in stages if wanted]
