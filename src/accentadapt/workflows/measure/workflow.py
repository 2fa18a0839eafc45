"""Every TextGrid's tokens, in one table."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.analysis.runner import Runner
from accentadapt.errors import InputError, about, counted, listing, optional, quoted
from accentadapt.files.audio import recordings_beside
from accentadapt.files.names import matching_files
from accentadapt.files.speakers import model_labelled_note
from accentadapt.files.textgrid import Interval, Tier
from accentadapt.workflows.measure.acoustics import STRETCH, UNITS, Measures, Stretch
from accentadapt.workflows.measure.annotations import USUAL_INTERVALS, Take, Token, takes_in, tokens_in
from accentadapt.workflows.measure.phones import PhoneSet
from accentadapt.workflows.measure.settings import Measuring
from accentadapt.workflows.measure.voices import WORDS_OF_A_VOICE, Sample, Voice, some_of

T = TypeVar("T")
R = TypeVar("R")
_FIRST = ["file", "talker", "item", "category"]
_COUNTS = ["segments", "syllables", "stressed"]
_MOST_LISTED = 20


@dataclass(frozen=True, eq=False)
class Measurements:
    """The measured columns, with their units."""

    units: dict[str, str]


class _Run:
    """Keeps the files that could not be read, so that they are all reported together."""

    def __init__(self, settings: Measuring, runner: Runner) -> None:
        self.settings = settings
        self.runner = runner
        self.faults: dict[Path, str] = {}

    def each(
        self, task: Callable[[T], R], items: Sequence[T], paths: Sequence[Path], in_parallel: bool
    ) -> list[R | None]:
        """None for an item whose file is at fault."""
        attempt = partial(_attempt, task)
        jobs = list(zip(items, paths))
        results: list[R | None] = []
        for path, found in zip(paths, list(self.runner.each(attempt, jobs) if in_parallel else map(attempt, jobs))):
            if isinstance(found, InputError):
                self.faults.setdefault(path, str(found))
            results.append(None if isinstance(found, InputError) else found)
        return results

    @property
    def report(self) -> list[str]:
        lines = list(self.faults.values())
        more = [f"and {len(lines) - _MOST_LISTED:,} more files."] if len(lines) > _MOST_LISTED else []
        return lines[:_MOST_LISTED] + more

    def require_no_faults(self, others: Sequence[str] = ()) -> None:
        if (self.faults or others) and not self.settings.skip_unreadable:
            raise InputError("\n".join([*self.report, *others]) + " To go on without those, use --skip-unreadable.")


def _attempt(task: Callable[[T], R], job: tuple[T, Path]) -> R | InputError:
    try:
        with about(str(job[1])):
            return task(job[0])
    except InputError as error:
        return error


def measure_folder(folder: Path, settings: Measuring, runner: Runner) -> Findings:
    paths = matching_files(Path(), folder)
    if settings.audio:
        optional("parselmouth", "audio")
        optional("soundfile", "audio")
    run = _Run(settings, runner)
    read = run.each(partial(takes_in, settings=settings), paths, paths, in_parallel=True)
    takes = [take for own in read for take in own or ()]
    labels = _phone_set(takes, settings)
    found = run.each(partial(tokens_in, labels=labels, settings=settings), takes, _paths(takes), in_parallel=False)
    tokens = {take: own for take, own in zip(takes, found) if own}
    sounds = _recordings(tokens, run) if settings.audio else {}
    unknown = _unknown_labels(labels, takes)
    samples = _samples([take for take in tokens if take.path in sounds], sounds, run)
    run.require_no_faults(unknown if settings.per == "vowel" else ())
    _add_acoustics(tokens, samples, run)

    hashes = {take.path: take.digest for take in takes} | {own.audio.path: own.digest for own in samples.values()}
    tokens = {take: own for take, own in tokens.items() if take.path not in run.faults}
    if not tokens:
        problem = f"{folder}: no file has a token to measure. Check the names of the tiers and intervals."
        raise InputError(" ".join([problem, *run.report[:1], *unknown]))

    table = _table(tokens, folder, settings)
    units = _units(table, settings)
    notes = [*(f"Skipped {line}" for line in run.report), *unknown]
    for remark, count in sum((take.remarks for take in tokens), Counter()).items():
        notes.append(f"{remark}: {counted(count, 'interval')}.")
    measured = set(_paths(list(tokens)))
    empty = [path.name for path in paths if path not in measured and path not in run.faults]
    return Findings(
        command="measure",
        title=f"Tokens measured in {folder.absolute().name}",
        answer=[
            f"{counted(len(table), 'token')} from {counted(len(measured), 'TextGrid')}.",
            f"Measured: {', '.join(f'{name} ({unit})' for name, unit in units.items())}.",
        ],
        tables={"tokens": table},
        notes=[*notes, *_notes(table, list(units), empty, settings)],
        settings=settings.model_dump(),
        inputs=hashes,
        evidence=Measurements(units),
    )


def _paths(takes: Sequence[Take]) -> list[Path]:
    return [take.path for take in takes]


def _phone_set(takes: Sequence[Take], settings: Measuring) -> PhoneSet:
    """One file has too few labels to tell its alphabet by."""
    labels = {phone.label for take in takes for phone in take.phones.intervals}
    phones = PhoneSet.of(labels, settings, any(take.speaker.is_from_webmaus for take in takes))
    if settings.per == "vowel" and phones.alphabet is None and phones.unknown:
        raise InputError(
            "the phones are in no alphabet that is known here, so it is not clear which are vowels. List those, as "
            f'in --vowels "A E I", or set --alphabet. The labels are {listing(phones.unknown, 100)}.'
        )
    return phones


def _unknown_labels(labels: PhoneSet, takes: Sequence[Take]) -> list[str]:
    if not labels.unknown or labels.alphabet is None:
        return []
    files = {phone.label: take.path.name for take in reversed(takes) for phone in take.phones.intervals}
    places = listing((f"{quoted(label)} (in {files[label]})" for label in labels.unknown), 100, quote=False)
    return [f"These labels are not in the alphabet ({labels.alphabet}), so they may or may not be vowels: {places}."]


def _recordings(tokens: dict[Take, list[Token]], run: _Run) -> dict[Path, Path]:
    spans = dict.fromkeys(name for own in tokens.values() for name in own[0].spans)
    for name in run.settings.audio:
        if tokens and name not in spans:
            raise InputError(f"--audio takes one of {listing(spans)}, not {quoted(name)}.")
    sounds = recordings_beside(take.path for take in tokens)
    for take in tokens:
        if take.path not in sounds:
            run.faults[take.path] = f"{take.path}: there is no recording beside it, such as {take.path.stem}.wav."
    return sounds


def _add_acoustics(tokens: dict[Take, list[Token]], samples: dict[Take, Sample], run: _Run) -> None:
    """To the row of each token that has a recording."""
    settings = run.settings
    by_talker: dict[str, list[Sample]] = {}
    for take, sample in samples.items():
        by_talker.setdefault(take.talker, []).append(sample)
    voices = {talker: Voice.of(own, settings) for talker, own in by_talker.items()}

    stretches: dict[tuple[Take, int], list[Token]] = {}
    for take in samples:
        for token in tokens[take]:
            start = (token.spans["word"] or token.spans["phone"] or Interval(0, 0, "")).start
            stretches.setdefault((take, int(start // STRETCH)), []).append(token)
    jobs = [
        (samples[take], voices[take.talker], [token.spans.get(name) for token in own for name in settings.audio])
        for (take, _), own in stretches.items()
    ]
    results = run.each(partial(_measured, settings), jobs, [take.path for take, _ in stretches], in_parallel=True)
    run.require_no_faults()
    for ((take, _), own), measures in zip(stretches.items(), results):
        for (token, name), values in zip(((token, name) for token in own for name in settings.audio), measures or ()):
            prefix = f"{name}_" if len(settings.audio) > 1 else ""
            token.row.update({prefix + column: value for column, value in values.items()})
            if samples[take].audio.channels > 1:
                token.row["channel"] = samples[take].channel_number


def _samples(takes: Sequence[Take], sounds: dict[Path, Path], run: _Run) -> dict[Take, Sample]:
    words: dict[str, list[tuple[Take, Interval]]] = {}
    for take in takes:
        words.setdefault(take.talker, []).extend((take, word) for word in take.words.intervals or take.phones.intervals)
    chosen: dict[Take, list[Interval]] = {take: [] for take in takes}
    for own in words.values():
        for take, word in some_of(own, WORDS_OF_A_VOICE):
            chosen[take].append(word)
    jobs = [(sounds[take.path], take.words, chosen[take]) for take in takes]
    samples = run.each(partial(_sampled, run.settings), jobs, _paths(takes), in_parallel=True)
    return {take: sample for take, sample in zip(takes, samples) if sample}


def _sampled(settings: Measuring, job: tuple[Path, Tier, list[Interval]]) -> Sample:
    return Sample.of(*job, settings)


def _measured(settings: Measuring, job: tuple[Sample, Voice, list[Interval | None]]) -> list[Measures]:
    sample, voice, spans = job
    stretch = Stretch(sample.audio, sample.channel_number, list(filter(None, spans)), voice, settings)
    return list(map(stretch.measure, spans))


def _table(tokens: dict[Take, list[Token]], folder: Path, settings: Measuring) -> pd.DataFrame:
    rows = []
    for take, own in tokens.items():
        name = take.path.relative_to(folder).with_suffix("").as_posix() if folder.is_dir() else take.path.stem
        rows += [{"file": name, **token.row} for token in own]
    table = pd.DataFrame(rows)
    first = [name for name in _FIRST if name in table]
    table = table[[*first, *table.columns.drop(first)]]
    if table["phone_duration"].isna().all():
        table = table.drop(columns="phone_duration")
    if "produced" in table:
        table["produced"] = table["produced"].fillna(table["category"])
    # A field of the pattern is text, whatever it is called.
    counts = [name for name in _COUNTS if name in table and name not in (settings.pattern or "")]
    return table.astype(dict.fromkeys(counts, "Int64"))


def _units(tokens: pd.DataFrame, settings: Measuring) -> dict[str, str]:
    durations = [*(settings.intervals or USUAL_INTERVALS), "phone_duration", "word_duration"]
    acoustic = {f"{span}_{name}": unit for span in settings.audio for name, unit in UNITS.items()}
    if settings.audio:
        acoustic |= UNITS
    units = {name: "ms" for name in durations if name in tokens}
    return units | {name: acoustic[name] for name in tokens if name in acoustic}


def _notes(tokens: pd.DataFrame, measured: list[str], empty: list[str], settings: Measuring) -> list[str]:
    notes = model_labelled_note(tokens, "token")
    gaps = [f"{name} in {missing:,}" for name, missing in tokens[measured].isna().sum().items() if missing]
    if gaps:
        notes.append(f"Missing or unmeasurable, and left empty: {', '.join(gaps)}.")
    if empty:
        notes.append(f"No token in {counted(len(empty), 'file')}: {listing(empty)}.")
    if "category" not in tokens:
        notes.append(
            "There is no category column. Use --per vowel or --per phone, name an --interval, "
            "or put {category} in the pattern."
        )
    if "talker" not in tokens:
        fitted = " Each file was taken as a voice of its own." if settings.audio else ""
        notes.append(
            f'There is no talker column.{fitted} To take it from file names, give a pattern such as "{{talker}}_*".'
        )
    return notes
