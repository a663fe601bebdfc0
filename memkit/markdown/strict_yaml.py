"""What a real YAML parser makes of frontmatter. Imported late: most files never need it."""

import re
from typing import Any

from memkit.text.limits import MAX_NESTING, UnreadableError, too_deep

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(
    r"[-+]?(\.?\d+|\d+\.\d*)(e[-+]?\d+)?|0o[0-7]+|0x[\da-f]+|[-+]?\.inf|\.nan", re.IGNORECASE
)


def fault(head: str) -> str | None:
    """Return why a strict reader rejects this, if it does. Only events are read, so no alias is expanded."""
    import yaml

    depth = 0
    anchors: set[str | None] = set()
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
    """Read one value, with every scalar left as text."""
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    if fault(source) is not None:
        return default
    try:
        loaded = YAMLHandler().load(source, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError:
        return default
    return default if loaded is None else loaded


def typed(source: str) -> Any:
    """Read a value as YAML 1.2 types it, with 0 for any number.

    None means that it is rejected, as for a repeated key.
    """
    import yaml

    def build(node: Any) -> Any:
        if isinstance(node, yaml.MappingNode):
            fields = {str(key.value): build(item) for key, item in node.value}
            if len(fields) < len(node.value):
                raise yaml.YAMLError
            return fields
        if isinstance(node, yaml.SequenceNode):
            return list(map(build, node.value))
        if node.style:
            return node.value
        if _NUMBER.fullmatch(node.value):
            return 0
        return _WORDS.get(node.value.lower(), node.value)

    try:
        node = None
        if not fault(source):
            node = yaml.compose(source, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return node and build(node)
    except yaml.YAMLError:
        return None
