"""What a check of the whole memory is given."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from memkit.claims.claim import Claims
from memkit.formats.shared.checker import Checker, SharedWork, Subjects
from memkit.model.links import Link
from memkit.model.store import Store
from memkit.sources.codebases import Codebases
from memkit.sources.settings import CheckSettings
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped


@dataclass
class Survey(SharedWork):
    snapshot: Snapshot
    settings: CheckSettings
    now: datetime
    codebases: Codebases
    claims: Claims
    """Those of the whole memory, also where `snapshot` is a view."""

    @cached_property
    def _links(self) -> dict[str, list[Link]]:
        return grouped((link.source.store, link) for link in self.snapshot.links)

    def links_from(self, store: Store) -> list[Link]:
        return self._links.get(store.name, [])


class CommonChecker(Checker):
    """Tests for every format.

    A `memory` test is given the whole memory, and its findings then pass the gate.
    A `view` test is also run on a public view by itself, and those findings are published as they are.
    """

    def __init__(self) -> None:
        super().__init__()
        self.memory = Subjects[Survey](self, "memory", lambda survey: [survey])
        self.view = Subjects[Survey](self, "memory", lambda survey: [survey], is_public=True)
