"""The passages that forbid a command, and those that prescribe a forbidden one. The cache keeps each store's."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from memkit.language.word_lists.rules import BAN
from memkit.model.command_rules import bans_on, forbidden, prescribed
from memkit.model.contents import Contents
from memkit.model.passages import Passage, passages_of
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped

_Place = tuple[str, int, int]
"""A command, the number of a record in its store, and that of a passage in the record."""


def bans_in(whole: Snapshot) -> dict[str, list[Passage]]:
    """Return each forbidden command with the passages that forbid it."""

    def may_forbid(text: str) -> bool:
        return BAN.search(text.lower()) is not None

    def commands(passage: Passage) -> list[str]:
        return [rule.command for rule in forbidden(passage)]

    return _by_command(whole, ("bans",), may_forbid, commands)


def breaches_in(whole: Snapshot, bans: Sequence[str]) -> dict[str, list[Passage]]:
    """Return each of these forbidden commands with the passages that tell an agent to run it."""
    programs = {command.split()[0] for command in bans}

    def names_a_program(text: str) -> bool:
        return any(map(text.__contains__, programs))

    def commands(passage: Passage) -> list[str]:
        return sorted(
            {ban for rule in prescribed(passage) for ban in bans_on(rule.command)}.intersection(bans)
        )

    return _by_command(whole, ("breaches", *bans), names_a_program, commands)


def _by_command(
    whole: Snapshot,
    inputs: tuple[str, ...],
    may_have_one: Callable[[str], bool],
    commands: Callable[[Passage], Iterable[str]],
) -> dict[str, list[Passage]]:
    def places(contents: Contents) -> list[_Place]:
        return [
            (command, record_number, passage_number)
            for record_number, record in enumerate(contents.records)
            if record.live and record.category not in ("log", "event")
            if "`" in record.text and may_have_one(record.text)
            for passage_number, passage in enumerate(passages_of(record))
            if may_have_one(passage.text)
            for command in commands(passage)
        ]

    found = []
    for contents in whole.stores:
        for command, record, passage in contents.recall(
            "orders", inputs, list[_Place], partial(places, contents)
        ):
            found.append((command, list(passages_of(contents.records[record]))[passage]))
    return grouped(found)
