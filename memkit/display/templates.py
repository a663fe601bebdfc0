"""The HTML templates of the site and of notebook display. Everything put into one is escaped."""

import html
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from memkit.markdown.plain_text import plain
from memkit.secrets.finder import mask_secrets
from memkit.secrets.invisible import revealed
from memkit.text.words import clip, count

if TYPE_CHECKING:
    from jinja2 import Environment

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()


def day(moment: datetime | None) -> str:
    if not moment:
        return ""
    return f"{moment.day} {_MONTHS[moment.month - 1]} {moment.year}"


@cache
def environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined  # A load shows nothing.

    env = Environment(
        loader=PackageLoader("memkit", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # Folding constants takes longer than it saves in one build.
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
    """Draw a template. Invisible characters are spelt out, so that a reader sees all that a model would."""
    return revealed(environment().get_template(template).render(values), html.escape)
