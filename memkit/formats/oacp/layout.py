"""The names that OACP fixes."""

import re
from pathlib import Path

from memkit.model.store import Store

ORG_FOLDER = "org-memory"
MARKER = ".oacp-memory-repo"
FACTS = "project_facts.md"
DECISIONS = "decision_log.md"
THREADS = "open_threads.md"
DEBT = "known_debt.md"
PROJECT_FILES = {FACTS: "fact", DECISIONS: "decision", THREADS: "thread", DEBT: "debt"}
RECENT = "recent.md"
ORG_FILES = (RECENT, "decisions.md", "rules.md")
EVENT_TYPES = ("decision", "event", "rule")
RECENT_CHARACTERS = 60_000
RECENT_LINES = 150

AGENT = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
PROJECT = re.compile(r"[^./\\][^/\\]*")
SLUG = re.compile(r"[a-z0-9]([a-z0-9-]{0,62}[a-z0-9])?")
EVENT_NAME = re.compile(r"(\d{8})-(\d{6})-(.+)")
DEBRIEF_PATH = re.compile(
    rf"debriefs/(?P<project>{PROJECT.pattern})/(?P<year>\d{{4}})/(?P<month>\d\d)/"
    rf"(?P<day>(?P=year)(?P=month)\d\d)-(?P<agent>{AGENT.pattern})-(?P<session>[a-z0-9]{{1,32}})\.md"
)
ARCHIVE_PREFIX = re.compile(r"\d{8}T\d{6}Z_")


def is_org(store: Store) -> bool:
    return store.tier == "org"


def home_of(store: Store) -> Path:
    if is_org(store):
        return store.root.parent
    return store.root.parent.parent.parent
