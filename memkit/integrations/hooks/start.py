"""At the start of a session: a fast-forward pull, then what the agent lacks."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memkit.errors import MemkitError
from memkit.git.locations import work_tree
from memkit.git.repository import find_repository
from memkit.integrations.hooks.rules import auto_memory_is_on, rules_in_force
from memkit.integrations.hooks.unloaded_memory import UnloadedMemory
from memkit.model.checks import git_failed, unreachable
from memkit.model.store import HOME_PROJECT, Store
from memkit.sources.loading import load_snapshot, locate
from memkit.sources.settings import Settings, Source, find_settings
from memkit.sources.snapshot import Request
from memkit.syncing.session import Session
from memkit.syncing.stores import each_store, policy_of

_PULL_SECONDS = 10


class Start(NamedTuple):
    text: str
    warnings: list[str]
    loaded_rules: list[str]
    """The always-apply rules that Claude Code loads by itself."""


def _stores(here: Path, settings: Settings, warnings: list[str]) -> tuple[list[Store], list[Store]]:
    """Find the stores in the tools' places for this project, and those of its subagents and of memkit.toml's local
    sources.
    """
    nearby = locate(Request(here, project_only=True, allow_missing=True, settings=settings)).stores
    subagents = [
        (work_tree(here) or here) / ".claude" / name for name in ("agent-memory", "agent-memory-local")
    ]
    sources = (
        *(source for source in settings.sources if source.path),
        *(Source(path=folder.resolve()) for folder in subagents if folder.is_dir()),
    )
    if not sources:
        return nearby, []
    found = locate(Request(here, sources, allow_missing=True, settings=settings))
    warnings += [notice.message for notice in found.notices if notice.is_of(unreachable)]
    return nearby, found.stores


def _pull(stores: list[Store], warnings: list[str]) -> bool:
    results = each_store(
        [store for store in stores if policy_of(store)],
        lambda policy: Session(policy, timeout=_PULL_SECONDS).run(pull=True, push=False, merge=None),
    )
    warnings += [result.message for result in results if not result.ok]
    return any(result.pulled for result in results)


def start(here: Path, limit: int) -> Start:
    warnings: list[str] = []
    try:
        settings = find_settings(here)
    except MemkitError as error:
        warnings.append(str(error))
        settings = Settings()
    nearby, named = _stores(here, settings, warnings)
    if _pull(nearby + named, warnings):
        # The pull may have brought this project's store for the first time.
        nearby, named = _stores(here, settings, warnings)
    repository = find_repository(here)
    own = [store for store in named if store.base and here.is_relative_to(store.base)]
    projects = {
        repository.name if repository else here.name,
        *(s.project for s in nearby + own if s.tier == "project"),
    }
    stores = nearby + [
        store
        for store in named
        if not store.among_code
        and (store.project in projects or store.tier == "org" or store.project == HOME_PROJECT)
    ]
    unnamed = tuple(replace(store, name="") for store in stores)
    # With `publish`, only a person's own instruction files count as private.
    request = Request(here, settings=settings, stores=unnamed, instructions="publish", allow_missing=True)
    snapshot = load_snapshot(request)
    rules = rules_in_force(here)
    warnings += [notice.message for notice in snapshot.notices if notice.is_of(git_failed)]
    prompted = {rule.text for rule in rules if rule.kind == "always" or rule.keywords}
    lacking = UnloadedMemory(snapshot, here, prompted, personal=auto_memory_is_on(here))
    return Start(
        lacking.text(projects, limit),
        [snapshot.mask(warning) for warning in dict.fromkeys(warnings)],
        [rule.text for rule in rules if rule.kind == "always" and lacking.is_loaded(rule.text)],
    )
