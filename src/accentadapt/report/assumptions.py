"""What the numbers take for granted."""

from collections.abc import Mapping

from accentadapt.design.recipes import OWN
from accentadapt.design.schedule import Schedule
from accentadapt.design.schema import Settings
from accentadapt.errors import counted
from accentadapt.kinds.base import Kind
from accentadapt.kinds.cues.kind import Cues
from accentadapt.kinds.cues.models import CUE_MODELS
from accentadapt.kinds.forecast import ORDERS
from accentadapt.kinds.recordings.kind import Recordings
from accentadapt.kinds.recordings.models import WORD_MODELS
from accentadapt.kinds.segments.kind import Segments
from accentadapt.kinds.segments.models import SEGMENT_MODELS

_MODELS = {
    "observer": "Each category is a normal distribution. Learning is complete: a category heard in exposure is "
    "replaced by the exposure’s statistics, and the others stay. People learn less than that, so read the effect as an "
    "upper bound.",
    "adaptor": "Beliefs about each category move from the prior toward the exposure, as if the prior were kappa "
    "tokens for the mean and nu for the covariance.",
    "fixed": "Each category is a normal distribution that exposure does not change.",
    "exemplar": "A category is its stored tokens, and its likelihood the mean similarity to them. "
    "Exposure adds tokens.",
    "talkers": "A talker’s categories lie around their accent’s, and the accent’s around the overall ones, "
    "as far as the prior’s talkers suggest. Hearing some categories informs the rest.",
    "hierarchical": "It learns each error’s rate for the talker, for the accent and overall, "
    "and generalizes along that tree.",
    "baseline": "It learns one rate for each error, whoever is talking.",
    OWN: "Its assumptions are its author’s.",
}
_OVER_WORDS = {
    "observer": "Learning is complete: a phone that is heard in exposure is replaced by the exposure’s.",
    "adaptor": "Each phone moves toward those heard in exposure, as if its earlier self were kappa tokens.",
    "fixed": "Exposure changes nothing.",
    OWN: _MODELS[OWN],
}
_WRITTEN_BY_FIT = ("posterior", "fitted_to", "fitted_on")


def _is_default(model: type[Settings], key: str, value: object) -> bool:
    return key not in ("amount", "kappa") and value == model.model_fields[key].default


def listener_assumptions(kind: Kind, only_first: bool = False, being_fitted: bool = False) -> list[str]:
    """One point for each listener, or for each grid of them. A value that a fit replaces is left out."""
    models: Mapping[str, type[Settings]] = {**CUE_MODELS, **SEGMENT_MODELS}
    in_words = _MODELS
    if isinstance(kind, Recordings):
        models = WORD_MODELS
        in_words = _OVER_WORDS
    points = {}
    for recipe in kind.recipes[:1] if only_first else kind.recipes:
        replaced = recipe.parameters.get("free", ()) if being_fitted or recipe.is_fitted else ()
        settings = "".join(
            f", {key} = {value}"
            for key, value in recipe.parameters.items()
            if key not in (*recipe.point, *replaced, *_WRITTEN_BY_FIT, "correction", "free")
            and not _is_default(models[recipe.model], key, value)
        )
        if "correction" in recipe.parameters:
            settings += f", correction = {recipe.parameters['correction'].model_dump(exclude_unset=True)}"
        name = recipe.family
        points[name] = f"Listener “{name}” (model: {recipe.model}{settings}). {in_words[recipe.model]}"
        if recipe.is_fitted and replaced:
            points[name] += f" These were fitted to responses: {', '.join(replaced)}."
        if recipe.lender:
            points[name] += " It comes from another study, with that study’s earlier experience."
    return list(points.values())


def cue_assumptions(kind: Cues, schedule: Schedule) -> list[str]:
    if kind.prior is None:
        prior = "Earlier experience is as the study file states it, so the intervals have no doubt about it."
    else:
        talkers = kind.prior["talker"].nunique() if "talker" in kind.prior else 1
        prior = (
            f"Earlier experience is like the prior’s {counted(len(kind.prior), 'token')} from "
            f"{counted(talkers, 'talker')}."
        )
        prior += " With one talker, the intervals cannot show how talkers differ." if talkers == 1 else ""
    return [
        "These are predictions from the recordings, not checked against any listener’s responses. On published data "
        "the ideal observer gets the order of conditions right, but not single items.",
        *listener_assumptions(kind),
        prior,
        f"Listeners use only these cues: {', '.join(kind.cues)}.",
        "Unless a listener’s settings say otherwise, categories are equally likely, cues are heard without noise, "
        "and nothing is learned during the test.",
        "The intervals take the exposure recordings and the correction as given.",
        *(
            [f"Where the order is random, predictions are averaged over {ORDERS} orders."]
            if schedule.is_shuffled
            else []
        ),
    ]


def segment_assumptions(kind: Segments) -> list[str]:
    return [
        "These are predictions from the transcriptions, not checked against any listener’s responses. "
        "A listener who better expects a talker’s errors is taken to understand that talker better.",
        *listener_assumptions(kind),
        "Each type of error occurs at a steady rate (Poisson), and is independent of other types and of the words. "
        "The types are all those in the file, so log p can be compared within this study but not with another.",
        "Listeners know who is talking and, unless they infer it, with which accent. They learn nothing in the test.",
        "Parameters that the study leaves out are learned from the rows outside its test.",
    ]


def recording_assumptions(kind: Recordings) -> list[str]:
    natives = int(kind.prior_rows.sum())
    phones = (
        f"{counted(natives, 'native recording')}"
        if natives
        else "two synthetic American voices, as the study names no native recordings"
    )
    return [
        f"The speech model {kind.recorded.encoder.model.name} stands for the ear. "
        f"Its phones were learned from {phones}.",
        "Each keyword competes with the words that have as many syllables, by their sound and their frequency. "
        "Homophones are one word. The rest of a sentence gives no hint.",
        *listener_assumptions(kind),
        "During exposure, listeners know what the words were. They adapt to all that they hear as to one accent.",
        "Recordings are heard in quiet, and their level makes no difference.",
    ]
