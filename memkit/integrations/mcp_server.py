"""`memkit mcp`: the tools, served over standard input and output."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from memkit import __version__
from memkit.errors import MemkitError, NotFoundError, UsageError, missing_extra
from memkit.formats import FORMATS
from memkit.integrations.mcp_tools import CommonTools, Served
from memkit.memory.whole import Memory
from memkit.secrets.finder import mask_secrets
from memkit.secrets.home_paths import mask_home_paths

_INSTRUCTIONS = (
    "This project's agent memory. Start with memory_search, and read a whole record with memory_get. "
    "List records only if a search cannot answer. A result that was cut ends with how to get the rest."
)


def serve(memory: Memory, include_private: bool, read_only: bool) -> None:
    try:
        from mcp.server import MCPServer
        from mcp.types import ToolAnnotations
    except ImportError:
        raise missing_extra("The MCP tools", "mcp") from None
    served = Served(memory, include_private)
    server = MCPServer("memkit", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    formats = {None, *memory.stores["format"]}
    for kind in filter(None, [*(format.part("tools", "TOOLS") for format in FORMATS.values()), CommonTools]):
        if kind.needs_format not in formats:
            continue
        tools = kind(served)
        offered = tools.reading if read_only else (*tools.reading, *tools.writing)
        for name in offered:
            hints = ToolAnnotations(read_only_hint=name in tools.reading, destructive_hint=False)
            server.tool(annotations=hints, structured_output=False)(
                _with_errors_as_text(getattr(tools, name))
            )
    server.run("stdio")


def _with_errors_as_text(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a tool return its errors. OSTwin's agents expect a refusal as text that starts with `error:`."""

    @wraps(function)
    def tool(**arguments: Any) -> Any:
        try:
            return function(**arguments)
        except (MemkitError, NotFoundError, OSError, UsageError) as error:
            return f"error:{mask_home_paths(mask_secrets(str(error)))}"

    return tool
