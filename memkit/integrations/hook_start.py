"""At the start of a session: a fast-forward pull, then the briefing."""

import sys
from dataclasses import replace
from pathlib import Path

from memkit.errors import MemkitError
from memkit.formats.model import Store
from memkit.git.repository import find_repository
from memkit.sources.loading import load_snapshot, locate
from memkit.sources.settings import Settings, find_settings
from memkit.sources.snapshot import Request
from memkit.syncing.session import Session
from memkit.syncing.stores import each_store, policy_of
from memkit.tables.briefing import briefing
from memkit.text.encoding import utf16_length
from memkit.text.secrets import mask_secrets

_PULL_SECONDS = 10


def _stores(here: Path, settings: Settings) -> tuple[list[Store], list[Store]]:
    """Those in the tools' places for this project, and those in memkit.toml's local sources."""
    nearby = locate(Request(here, project_only=True, settings=settings)).stores
    sources = tuple(source for source in settings.sources if source.path)
    named = locate(Request(here, sources, allow_missing=True, settings=settings)).stores if sources else []
    return nearby, named


def _pull(stores: list[Store]) -> bool:
    results = each_store(
        [store for store in stores if policy_of(store)],
        lambda policy: Session(policy, timeout=_PULL_SECONDS).run(pull=True, push=False, merge=None),
    )
    for message in dict.fromkeys(result.message for result in results if not result.ok):
        print(f"memkit: {message}", file=sys.stderr)
    return any(result.pulled for result in results)


def start_text(here: Path, limit: int) -> str:
    try:
        settings = find_settings(here)
    except MemkitError as error:
        print(f"memkit: {error}", file=sys.stderr)
        settings = Settings()
    nearby, named = _stores(here, settings)
    if _pull(nearby + named):
        # The pull may have brought this project's store for the first time.
        nearby, named = _stores(here, settings)
    stores = nearby + named
    repository = find_repository(here)
    own = [store for store in named if store.base and here.is_relative_to(store.base)]
    projects = {
        repository.name if repository else here.name,
        *(s.project for s in nearby + own if s.tier == "project"),
    }
    snapshot = load_snapshot(
        Request(here, settings=settings, stores=tuple(replace(store, name="") for store in stores))
    )
    budget = limit
    while True:
        view = briefing(snapshot, sorted(projects), budget)
        text = mask_secrets(view.text) if view.states else ""
        # The limit is in UTF-16 units, and the budget in characters.
        if (excess := utf16_length(text) - limit) <= 0:
            return text
        budget -= (excess + 1) // 2
