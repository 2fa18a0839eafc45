"""ELAN's annotations, as tiers of intervals."""

from collections import defaultdict
from functools import cache
from xml.etree import ElementTree

from accentadapt.errors import InputError
from accentadapt.files.textgrid import Interval, Tier


def elan_tiers(data: bytes) -> list[Tier]:
    """Annotations without times of their own share their parent's time equally, as ELAN shows them."""
    try:
        return _tiers(ElementTree.fromstring(data))
    except (ElementTree.ParseError, LookupError, ValueError, RecursionError):
        raise InputError("this is not a whole ELAN file. Check that ELAN opens it, or export a TextGrid.") from None


def _tiers(document: ElementTree.Element) -> list[Tier]:
    slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in document.iter("TIME_SLOT")}
    times = {name: int(value) / 1000 for name, value in slots.items() if value is not None}
    annotations = {}
    siblings: dict[str, list[str]] = {}
    for tier in document.iter("TIER"):
        _share_out(list(tier.iter("ALIGNABLE_ANNOTATION")), times)
        children = defaultdict(list)
        for annotation in tier.iterfind("ANNOTATION/*"):
            annotations[annotation.attrib["ANNOTATION_ID"]] = annotation
            children[annotation.get("ANNOTATION_REF")].append(annotation)
        for parent, own in children.items():
            if parent is not None:
                siblings |= dict.fromkeys(order := _in_order(own), order)

    @cache
    def span(name: str) -> tuple[float, float]:
        annotation = annotations[name]
        if name not in siblings:
            return times[annotation.get("TIME_SLOT_REF1")], times[annotation.get("TIME_SLOT_REF2")]
        start, end = span(annotation.attrib["ANNOTATION_REF"])
        share = (end - start) / len(siblings[name])
        place = siblings[name].index(name)
        return start + place * share, start + (place + 1) * share

    def interval(annotation: ElementTree.Element) -> Interval:
        return Interval(*span(annotation.attrib["ANNOTATION_ID"]), annotation.findtext("ANNOTATION_VALUE", ""))

    def is_timed(annotation: ElementTree.Element) -> bool:
        name = annotation.attrib["ANNOTATION_ID"]
        if name in siblings:
            return len(siblings[name]) == 1 and is_timed(annotations[annotation.attrib["ANNOTATION_REF"]])
        return all(slots[annotation.get(edge)] is not None for edge in ("TIME_SLOT_REF1", "TIME_SLOT_REF2"))

    tiers = []
    for tier in document.iter("TIER"):
        own = tier.findall("ANNOTATION/*")
        tiers.append(Tier.of(tier.attrib["TIER_ID"], map(interval, own), all(map(is_timed, own))))
    return tiers


def _share_out(annotations: list[ElementTree.Element], times: dict[str | None, float]) -> None:
    """Give times to the boundaries that lack them, evenly between those that have them."""
    following = {own.get("TIME_SLOT_REF1"): own.get("TIME_SLOT_REF2") for own in annotations}
    for first in [slot for slot in following if slot in times]:
        run = [following[first]]
        while run[-1] not in times and len(run) <= len(following):
            run.append(following[run[-1]])
        for place, slot in enumerate(run[:-1], start=1):
            times[slot] = times[first] + (times[run[-1]] - times[first]) * place / len(run)


def _in_order(annotations: list[ElementTree.Element]) -> list[str]:
    """The names of one parent's children, each of which names the one before it."""
    following = {own.get("PREVIOUS_ANNOTATION"): own.attrib["ANNOTATION_ID"] for own in annotations}
    order = [following[None]]
    while len(order) < len(annotations):
        order.append(following[order[-1]])
    return order
