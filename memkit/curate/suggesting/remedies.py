"""Which step of a cleanup would mend each finding. It takes a trial to know, so the cache keeps each project's."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memkit.claims.passage_keys import stores_by_top
from memkit.claims.verdict_file import lines_of, private_file, team_file
from memkit.curate.dismissals import dismissed
from memkit.curate.plan import Plan
from memkit.curate.suggesting.suggester import Suggester
from memkit.git.command import GitError
from memkit.git.state import state_of_code
from memkit.model.contents import Contents
from memkit.model.finding import Finding
from memkit.sources.codebases import Codebases
from memkit.sources.snapshot import Snapshot
from memkit.storage.cache import cache_key, recall
from memkit.text.groups import grouped


class Remedy(NamedTuple):
    """What `Step` says of a step, without the means to run it."""

    id: str
    action: str
    store: str
    uid: str | None
    needs: tuple[str, ...]
    by_id_only: bool
    private: bool


def remedies(whole: Snapshot, findings: Sequence[Finding], now: datetime) -> Iterator[tuple[Finding, Remedy]]:
    """Yield each finding that `curate` would mend, with the step. Ages are counted to the start of the day."""
    day = now.replace(hour=0, minute=0, second=0, microsecond=0)
    stores_of = stores_by_top(whole)
    tops = {contents.store.name: top for top, stores in stores_of.items() for contents in stores}
    by_top = grouped((top, finding) for finding in findings for top in _tops_of(whole, tops, finding))
    common = _common_inputs(whole, day)
    for top, stores in stores_of.items():
        own = by_top.get(top)
        if not own:
            continue
        trial = partial(_tried, whole, {contents.store.name for contents in stores}, own, day)
        inputs = _inputs(top, stores, own, common)
        shape = list[tuple[int, Remedy]]
        for number, remedy in recall("remedies", inputs, shape, trial) if inputs else trial():
            yield own[number], remedy


def _tops_of(whole: Snapshot, tops: dict[str, Path], finding: Finding) -> set[Path]:
    """Return the projects that a finding is about. `tops` has each store's."""
    stores = [finding.store, *(whole.by_uid[uid].store for uid in finding.others if uid in whole.by_uid)]
    return {tops[store] for store in stores if store in tops}


def _tried(
    whole: Snapshot, names: set[str], findings: list[Finding], now: datetime
) -> list[tuple[int, Remedy]]:
    numbers = {id(finding): number for number, finding in enumerate(findings)}
    return [
        (numbers[id(finding)], Remedy(*(getattr(step, name) for name in Remedy._fields)))
        for step in Suggester(whole, findings, now, Plan(whole), within=names).mending_steps()
        for finding in step.mends
    ]


def _inputs(
    top: Path, stores: list[Contents], findings: list[Finding], common: bytes
) -> tuple[str | bytes, ...] | None:
    """List all that a trial in one project's stores depends on. None where git cannot say whether it has changed."""
    codebases = Codebases()
    try:
        states = [state_of_code(codebases.of(contents.store)) for contents in stores]
    except GitError:
        return None
    if not all(states):
        return None
    own = ascii([findings, lines_of(team_file(top)), lines_of(private_file(top))])
    return common, *filter(None, states), *(contents.key for contents in stores), own


def _common_inputs(whole: Snapshot, now: datetime) -> bytes:
    """Hash what the trials in all projects depend on."""
    settings = whole.settings
    # A note that others link to is treated with more care.
    across_stores = [
        (link.source.uid, link.ref)
        for link in whole.links
        if link.target and link.target.store != link.source.store
    ]
    inputs = (
        now,
        (settings.role, settings.archive_days, settings.dismiss, settings.check),
        sorted(dismissed()),
        all(contents.store.read_only for contents in whole.stores),
        across_stores,
    )
    return cache_key("inputs of remedies", ascii(inputs))
