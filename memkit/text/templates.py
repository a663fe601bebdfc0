"""The HTML templates of the site and of notebook display. Everything put into one is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from memkit.text.words import clip, count, plain


@cache
def environment() -> Environment:
    env = Environment(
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
        number="{:,}".format,
        day=lambda moment: f"{moment.day} {moment:%b %Y}" if moment else "",
    )
    return env


def render(template: str, /, **values: Any) -> str:
    return environment().get_template(template).render(values)
