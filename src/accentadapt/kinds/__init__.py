"""The kinds of evidence. Each turns a study file's tables into stimuli and listeners, behind one interface."""

from collections.abc import Sequence
from pathlib import Path

from accentadapt.design.recipes import Lender
from accentadapt.design.spec import StudySpec
from accentadapt.errors import InputError
from accentadapt.kinds.base import Kind
from accentadapt.kinds.cues.kind import Cues
from accentadapt.kinds.recordings.kind import Recordings
from accentadapt.kinds.segments.kind import Segments


def open_kind(spec: StudySpec, folder: Path, seed: int, lenders: Sequence[Lender] = ()) -> Kind:
    """Read the table of evidence that the study has. This is the only place that asks which it is."""
    for lender in lenders:
        if lender.spec.evidence != spec.evidence:
            raise InputError(
                f"{lender.name}: listeners over {lender.spec.evidence} and over {spec.evidence} cannot take each "
                "other's place."
            )
    if spec.recordings is not None:
        return Recordings(spec, folder, lenders)
    if spec.transcriptions is not None:
        return Segments(spec, folder, lenders)
    return Cues(spec, folder, seed, lenders)
