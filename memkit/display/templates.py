"""The HTML templates of the site and of notebook display. Everything put into one is escaped."""

from collections.abc import MutableMapping
from datetime import datetime
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from memkit.secrets.finder import mask_secrets
from memkit.storage.cache import recall
from memkit.text.words import clip, count, plain

if TYPE_CHECKING:
    from jinja2 import Environment

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()


def day(moment: datetime | None) -> str:
    return f"{moment.day} {_MONTHS[moment.month - 1]} {moment.year}" if moment else ""


def escaped(text: str) -> str:
    """As a template would write it, but a plain string, which is several times quicker to make."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace("'", "&#39;").replace('"', "&#34;")


@cache
def environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined  # A load shows nothing.

    class Plain(Environment):
        def make_globals(self, d: MutableMapping[str, Any] | None) -> dict[str, Any]:
            """Jinja's own `ChainMap` is copied slowly for each page."""
            return {**self.globals, **(d or {})}

        def compile(self, *arguments: Any, **options: Any) -> Any:
            return recall(f"template {arguments} {options}", partial(super().compile, *arguments, **options))

    env = Plain(
        loader=PackageLoader("memkit", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    env.filters.update(
        count=count,
        clip=clip,
        plain=plain,
        masked=mask_secrets,
        number="{:,}".format,
        day=day,
    )
    return env


def render(template: str, /, **values: Any) -> str:
    return environment().get_template(template).render(values)
