"""What a real YAML parser makes of frontmatter. Imported late: most files never need it."""

from typing import Any

from memkit.text.limits import MAX_NESTING, UnreadableError, too_deep


def fault(head: str) -> str | None:
    """Why a strict reader rejects this, if it does. Only events are read, so no alias is expanded."""
    import yaml

    depth, anchors = 0, set[str | None]()
    try:
        for event in yaml.parse(head, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise too_deep(1)
            if isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    return "a value starts with `*`"
                raise UnreadableError(
                    "the frontmatter uses YAML aliases, which are not expanded", "Write the values out.", 1
                )
            anchors.add(getattr(event, "anchor", None))
    except yaml.YAMLError as error:
        return str(getattr(error, "problem", None) or "it has a control character")
    return None


def value(source: str, default: Any) -> Any:
    """One value, with every scalar left as text."""
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    if fault(source) is not None:
        return default
    try:
        loaded = YAMLHandler().load(source, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError:
        return default
    return default if loaded is None else loaded
