"""The part of `Memory` that shows it as agents get it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

import memkit
from memkit.errors import NotFoundError
from memkit.memory.base import MemoryBase
from memkit.storage.folders import StrPath
from memkit.tables import frames
from memkit.tables.briefing import DEFAULT_BUDGET, briefing
from memkit.tables.deferred import pd
from memkit.text.words import listing


class Agents(MemoryBase):
    """Works out what each agent is told."""

    def context(
        self,
        store: str,
        *,
        prompt: str | None = None,
        room: str | None = None,
        keywords: str | Iterable[str] = (),
        recall: bool = False,
        limit: int | None = None,
        **options: Any,
    ) -> memkit.Context:
        """Return what the owning tool shows an agent at start.

        Args:
            store: The store's name.
            prompt: For octo, adds the rules that this prompt would bring.
            room, keywords: For OSTwin, the agent's own room, and the words that choose entries.
            recall: For OACP, gives the output of `agent-memory recall`.
            limit: The most entries for OSTwin, or characters for `recall`.
            **options: Any other option that the store's format declares.

        >>> memory.context("rides.claude").usage
        """
        words = keywords if isinstance(keywords, str) else " ".join(keywords)
        options |= {
            "prompt": prompt,
            "room": room,
            "keywords": words or None,
            "recall": recall or None,
            "limit": limit,
        }
        given = {name: value for name, value in options.items() if value is not None}
        return memkit.Context(self._snapshot, store, self._answers().store_view(store, **given))

    def context_for(
        self,
        tool: str,
        folder: StrPath | None = None,
        file: StrPath | None = None,
        subagent: str | None = None,
    ) -> memkit.Context:
        """Return all that a coding agent is told at start, in its own order: instruction files and memory index.

        On this machine that includes your personal files, whether or not they were loaded.

        Args:
            tool: `claude`, `codex`, `gemini`, `cursor` or `copilot`.
            folder: Where it starts. It may begin with a project's name. By default, here or the only project.
            file: A file that the agent reads, which brings the rules that are scoped to it.
            subagent: For Claude Code, a subagent, which gets its own store as well.

        >>> print(memory.context_for("claude", "rides", file="rides/fares.py").text)
        """
        answers = self._answers()
        view = answers.session_view(tool, answers.working_folder(folder), file, subagent)
        return memkit.Context(self._snapshot, "", view)

    def start_costs(self, folder: StrPath | None = None, file: StrPath | None = None) -> pd.DataFrame:
        """Return, for each project and tool: the `files` and `tokens` that every session starts with, and records
        `cut`.

        `folder` and `file` are those of `context_for`. By default each project's top folder is taken,
        and projects in which no tool is told anything are left out.

        >>> memory.start_costs()
        """
        from memkit.analysis.costs import start_costs

        return start_costs(self._answers(), folder, file)

    def reach(self) -> pd.DataFrame:
        """Return how each record reaches each tool: `uid`, `tool`, `reach`, `reason` and `project`.

        `reach` is `always`, `conditional`, `on-demand`, `cut` or `never`. The tools are the five of
        `context_for`, and for other formats also the tool that owns the store.

        >>> memory.reach().query("tool == 'claude' and reach == 'cut'")
        """
        mask = cache(self._snapshot.mask)
        rows = [
            (record.uid, tool, reach, mask(reason)) for record, tool, reach, reason in self._answers().reach()
        ]
        table = frames.frame(frames.text_columns("uid", "tool", "reach", "reason"), rows)
        return frames.with_project(self._snapshot, table)

    def briefing(
        self, project: str | None = None, *, budget: int = DEFAULT_BUDGET, about: str | None = None
    ) -> memkit.Context:
        """Return one briefing from every store: the best matches for `about`, then rules, then what is recent.

        Args:
            project: The project to brief on. By default, all of them.
            budget: The most characters.
            about: The task at hand, in words.

        >>> print(memory.briefing("billing", budget=2000, about="refunds").text)
        """
        projects = sorted(
            {record.project for record in self._snapshot.records}
            | {c.store.project for c in self._snapshot.stores}
        )
        if project is not None and project not in projects:
            raise NotFoundError(
                f"No project is called {project!r}. The projects are: {listing(projects, 12) or 'none'}."
            )
        if about:
            relevant = [
                record for record, _ in self._searcher.words.search(about, None, lambda record: record.live)
            ]
        else:
            relevant = []
        return memkit.Context(
            self._snapshot, "", briefing(self._snapshot, [project] if project else [], budget, relevant)
        )

    def ledger(self, store: str | None = None, *, with_others: bool = False) -> memkit.Ledger:
        """Return an OSTwin ledger, to query by OSTwin's own rules. The name may be left out if there is only one.

        `with_others` adds the live records of every other store, in the shape of entries. `store` may
        then name a store of any format, to see that one alone.

        >>> memory.ledger().query(kind="warning")
        """
        return memkit.Ledger(self._snapshot, self._searcher, store, with_others)

    def tracker(self, store: str | None = None, *, agent: str | None = None) -> memkit.Tracker:
        """Return the branches and requests of a PRD plugin `store`, which may be left out if there is only one.

        `agent` is the name that new records get.

        >>> tracker = memory.scratch().tracker(agent="claude")
        """
        return memkit.Tracker(
            self._source._snapshot, store, agent, lambda name: self._answers().records_now(name)
        )
