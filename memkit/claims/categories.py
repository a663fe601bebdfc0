"""A judge's categories, in place of those that were guessed from word lists."""

from collections import Counter
from dataclasses import replace

from memkit.claims.claim import Claims
from memkit.formats.shared.categories import UNTYPED
from memkit.model.record import CATEGORIES, Record
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped


def with_judged_categories(whole: Snapshot) -> Snapshot:
    """Give each untyped record the category of most of its text, once at least half of that has one."""
    if not any(record.kind in UNTYPED for record in whole.records):
        return whole
    claims = Claims(whole)
    if not claims.has_verdicts:
        return whole
    sizes: dict[Record, Counter[str]] = {}
    for claim in claims.untested:
        category = claim.verdict.category if claim.verdict else ""
        for passage in claim.passages:
            if passage.record.kind in UNTYPED:
                known = category if category in CATEGORIES else ""
                sizes.setdefault(passage.record, Counter())[known] += len(passage.text)
    changed = []
    for record, by_category in sizes.items():
        unjudged = by_category.pop("", 0)
        if by_category and by_category.total() >= unjudged:
            ((category, _),) = by_category.most_common(1)
            if category != record.category:
                changed.append((record.store, (record, record.but(category=category))))
    by_store = grouped(changed)
    if not by_store:
        return whole
    stores = [contents.replacing(dict(by_store.get(contents.store.name, ()))) for contents in whole.stores]
    return replace(whole, stores=stores)
