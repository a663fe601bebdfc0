"""Run every check on a snapshot."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from memkit.formats import FORMATS
from memkit.formats.checker import Inspection, finding
from memkit.formats.contents import Contents
from memkit.formats.links import Link
from memkit.formats.model import SEVERITIES, Finding, Record
from memkit.git.command import GitError
from memkit.health import catalogue
from memkit.health.content import check_file
from memkit.health.promotion import check_promotions, uncovered_patterns
from memkit.health.references import check_cycles, check_links
from memkit.health.repeats import check_repeats
from memkit.health.repository import missing_sources, vanished
from memkit.health.similar import Lexicon
from memkit.sources.loading import garbage_collection_paused
from memkit.sources.settings import CheckSettings
from memkit.sources.snapshot import Snapshot
from memkit.tables.public import public_findings, public_links


def links_by_store(snapshot: Snapshot) -> dict[str, list[Link]]:
    links = defaultdict(list)
    for link in snapshot.links:
        links[link.source.store].append(link)
    return links


def run_checks(
    snapshot: Snapshot,
    settings: CheckSettings,
    now: datetime,
    network: bool = False,
    lexicon: Lexicon | None = None,
) -> list[Finding]:
    """Worst first. Files are always checked whole; a public view then keeps what tells of nothing private."""
    wanted = (catalogue.known(settings.select) or set(catalogue.all_checks())) - catalogue.known(
        settings.ignore
    )
    whole, lexicon = snapshot.whole, Lexicon() if lexicon is None else lexicon
    with garbage_collection_paused():
        inspection = Inspection(now, whole.stores, links_by_store(whole), network)
        found = [*whole.notices, *check_cycles(whole.links)]
        for contents in whole.stores:
            found += _check_store(contents, inspection)
        if "missing-source" in wanted:
            found += missing_sources(whole.stores, inspection.links)
        if "vanished" in wanted and snapshot.origin is None:
            found += vanished(whole.stores, settings.against)
        if snapshot.origin:
            found = public_findings(snapshot, found)
        found += _stale(snapshot.records, settings.stale_days, now)
        if wanted & {"duplicate", "contradiction"}:
            found += check_repeats(snapshot.records, settings.similarity, lexicon)
        if "promotion-due" in wanted:
            found += check_promotions(
                uncovered_patterns(
                    snapshot.records, public_links(snapshot), settings.promotion_events, lexicon
                )
            )
    found = [
        replace(f, message=whole.mask(f.message), fix=whole.mask(f.fix)) for f in found if f.check in wanted
    ]
    return sorted(
        found,
        key=lambda f: (SEVERITIES.index(f.severity), f.store, f.path or "", f.line or 0, f.check, f.message),
    )


def _check_store(contents: Contents, inspection: Inspection) -> list[Finding]:
    store, checker = contents.store, FORMATS[contents.store.format].checker
    common = [found for file in contents.files.values() for found in check_file(file)]
    own: list[Finding] = []
    try:
        common += check_links(contents, inspection.links.get(store.name, []))
        own += checker.check(contents, inspection) if checker else ()
    except GitError as error:
        own.append(
            finding(
                "unreadable",
                "warning",
                store,
                f"git failed here: {error}",
                "Run `git status` there.",
                private=True,
            )
        )
    conflicted = {found.path for found in common if found.check == "conflict-marker"}
    own = [found for found in own if not (found.check == "invalid-record" and found.path in conflicted)]
    # The owner's verdict on a record says all that the general one would.
    judged = {
        (f.check, f.uid)
        for f in own
        if f.uid and f.severity == "error" and f.check in ("invalid-record", "home-path")
    }
    return [*contents.notices, *(found for found in common if (found.check, found.uid) not in judged), *own]


def _stale(records: list[Record], limits: dict[str, int], now: datetime) -> Iterator[Finding]:
    for record in records:
        limit = limits.get(record.category)
        if limit and record.live and record.date and (age := (now - record.date).days) > limit:
            message = f"this {record.category} is {age} days old; the limit is {limit}"
            severity = "warning" if record.category == "thread" else "note"
            yield finding(
                "stale",
                severity,
                record,
                message,
                "Update it if it still holds; otherwise retire it.",
                subject="age",
            )


def score(records: int, severities: Counter[str]) -> int:
    """100 N / (N + 10 errors + 3 warnings), rounded down, where N is the records but at least 20."""
    size = max(records, 20)
    return 100 * size // (size + 10 * severities["error"] + 3 * severities["warning"])
