"""A judge's categories, in place of those that were guessed from word lists."""

from collections import Counter
from dataclasses import replace
from itertools import chain

from memkit.claims.claim import Claims
from memkit.formats.shared.categories import UNTYPED
from memkit.model.record import CATEGORIES, Record
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped


def judged_categories(claims: Claims) -> dict[Record, str]:
    """Give each record the category of most of its text, once a judge has given one to at least half of that."""
    sizes: dict[Record, Counter[str]] = {}
    for claim in chain.from_iterable(map(claims.untested, claims.audited)):
        category = claim.verdict.category if claim.verdict else ""
        for passage in claim.passages:
            known = category if category in CATEGORIES else ""
            sizes.setdefault(passage.record, Counter())[known] += len(passage.text)
    found = {}
    for record, by_category in sizes.items():
        unjudged = by_category.pop("", 0)
        if by_category and by_category.total() >= unjudged:
            found[record] = by_category.most_common(1)[0][0]
    return found


def with_judged_categories(whole: Snapshot) -> Snapshot:
    """Return the memory with a judge's category on each untyped record that has one."""
    if not any(record.kind in UNTYPED for record in whole.records):
        return whole
    by_store = grouped(
        (record.store, (record, record.but(category=category)))
        for record, category in judged_categories(Claims(whole)).items()
        if record.kind in UNTYPED and category != record.category
    )
    if not by_store:
        return whole
    stores = [contents.replacing(dict(by_store.get(contents.store.name, ()))) for contents in whole.stores]
    return replace(whole, stores=stores)
