"""A listener from another study must hear this one's cues as it heard that one's."""

from accentadapt.design.recipes import Recipe
from accentadapt.design.spec import Correction, StudySpec
from accentadapt.errors import InputError, listing, quoted


def correction_for(recipe: Recipe, spec: StudySpec) -> Correction | None:
    """The correction that a listener needs for itself. None, if it hears the study's cues as they are."""
    if "correction" in recipe.parameters:
        return recipe.parameters["correction"]
    if recipe.lender is None:
        return None
    theirs = recipe.lender.spec.correction
    if not spec.correction:
        return theirs or None
    # A step's rows and predictors belong to a table, so where the scale is the same, this study's own are used.
    if _scale_of(spec.correction) != _scale_of(theirs):
        return theirs
    return spec.correction if theirs.center_talkers else None


def _scale_of(correction: Correction) -> tuple[object, ...]:
    return correction.scales, correction.nearey, correction.lobanov, correction.center_talkers is None


def require_same_cues(theirs: StudySpec, ours: StudySpec) -> None:
    assert theirs.tokens is not None and ours.tokens is not None
    if set(theirs.tokens.cues) != set(ours.tokens.cues):
        raise InputError(
            f"its listeners use the cues {listing(theirs.tokens.cues)}, but this study has "
            f"{listing(ours.tokens.cues)}. Give it the same cues; columns can rename them."
        )
    for cue, unit in theirs.tokens.cue_units.items():
        if (own := ours.tokens.cue_units.get(cue, unit)) != unit:
            raise InputError(
                f"its listeners hear {quoted(cue)} in {unit}, but this study has it in {own}. Give this study the "
                "same units; a file's own units can be converted."
            )
