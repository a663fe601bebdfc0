"""A review as text or markdown, from the data that its JSON has."""

import re
from collections.abc import Iterator
from typing import Any

from memkit.display.terminal import safe
from memkit.text.words import clip, count, one_line

Data = dict[str, Any]
_LONGEST = 500


def as_text(review: Data, whole: bool) -> str:
    lines = []
    for topic in review["topics"]:
        lines.append(f"topic {topic['topic']}  {_title(topic)}")
        for passage, about, text in _passages(topic, whole):
            lines += [f"  {passage['passage']}  {about}", *(f"      {line}" for line in text.split("\n"))]
            lines += [f"      ! {found['check']}: {found['message']}" for found in passage["findings"]]
        lines.append("")
    return safe("\n".join([*lines, _totals(review), ""]))


def as_markdown(review: Data, whole: bool) -> str:
    lines = ["## Memory review", ""]
    for topic in review["topics"]:
        lines += [f"### {_escaped(_title(topic))} (`{topic['topic']}`)", ""]
        for passage, about, text in _passages(topic, whole):
            lines += [f"- `{passage['passage']}` {_escaped(about)}", f"    > {_escaped(text)}"]
            lines += [
                f"    - **{found['check']}**: {_escaped(found['message'])}" for found in passage["findings"]
            ]
        lines.append("")
    return safe("\n".join([*lines, _totals(review), ""]))


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$@!#])", r"\\\1", one_line(safe(text)))


def _title(topic: Data) -> str:
    return str(topic["label"]) + (f" (judged: {topic['verdict']})" if topic["verdict"] else "")


def _passages(topic: Data, whole: bool) -> Iterator[tuple[Data, str, str]]:
    shown = set()
    for passage in topic["passages"]:
        reach = "; ".join(f"{how}: {', '.join(tools)}" for how, tools in passage["reach"].items())
        place = f"{passage['store']} {passage['path']}:{passage['line']}"
        facts = [place, passage["date"], reach or "loaded by no known tool", passage["changed"] and "changed"]
        text = passage["text"] if whole else clip(one_line(passage["text"]), _LONGEST)
        if passage["passage"] in shown:
            text = "(the same text)"
        elif passage["heading"]:
            text = f"[{clip(passage['heading'], 70)}] {text}"
        shown.add(passage["passage"])
        yield passage, one_line(" · ".join(filter(None, facts))), text


def _totals(review: Data) -> str:
    totals = f"{count(len(review['topics']), 'topic')} shown."
    if review["more"]:
        totals += f" There are {review['more']:,} more; `--limit` shows them."
    if review["judged"]:
        totals += f" Already judged: {review['judged']:,}; `--judged` shows them."
    if review["withheld"]:
        totals += f" Not shown: {count(review['withheld'], 'private passage')}; run this on your own machine."
    if review["topics"]:
        totals += " `--topic ID` shows one whole, and with `--verdict` and `--reason` judges it."
    return totals
