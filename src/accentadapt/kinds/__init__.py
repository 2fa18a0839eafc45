"""The kinds of evidence. Each turns a study file's tables into stimuli and listeners, behind one interface."""

from pathlib import Path

from accentadapt.design.spec import StudySpec
from accentadapt.kinds.base import Kind
from accentadapt.kinds.cues.kind import Cues
from accentadapt.kinds.segments.kind import Segments


def open_kind(spec: StudySpec, folder: Path, seed: int) -> Kind:
    """Read the table of evidence that the study has. This is the only place that asks which it is."""
    if spec.transcriptions is not None:
        return Segments(spec, spec.transcriptions, folder)
    assert spec.tokens is not None
    return Cues(spec, spec.tokens, folder, seed)
