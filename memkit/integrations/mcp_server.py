"""`memkit mcp`: the tools, served over standard input and output."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from memkit import __version__
from memkit.errors import MemkitError, missing_extra
from memkit.integrations.mcp_tools import Tools
from memkit.sources.snapshot import Request
from memkit.text.secrets import mask_home_paths, mask_secrets


def serve(request: Request, include_private: bool, read_only: bool) -> None:
    try:
        from mcp.server import MCPServer
        from mcp.types import ToolAnnotations
    except ImportError:
        raise missing_extra("The MCP tools", "mcp") from None
    tools = Tools(request, include_private)
    server = MCPServer("memkit", version=__version__, log_level="WARNING")
    for reads, functions in ((True, tools.reading()), (False, [] if read_only else tools.writing())):
        for function in functions:
            hints = ToolAnnotations(read_only_hint=reads, destructive_hint=False)
            server.tool(annotations=hints, structured_output=False)(_with_errors_as_text(function))
    server.run("stdio")


def _with_errors_as_text(function: Callable[..., Any]) -> Callable[..., Any]:
    """OSTwin's agents expect a refusal as text that starts with `error:`."""

    @wraps(function)
    def tool(**arguments: Any) -> Any:
        try:
            return function(**arguments)
        except (MemkitError, KeyError, OSError, ValueError) as error:
            message = error.args[0] if isinstance(error, KeyError) else error
            return f"error:{mask_home_paths(mask_secrets(str(message)))}"

    return tool
