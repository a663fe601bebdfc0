"""An agent that talks to `memkit mcp`."""

import json
import os
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from support import MEMKIT


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def result(self, tool, **arguments):
        return self._portal.call(self._client.call_tool, tool, arguments)

    def text(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    def json(self, tool, **arguments):
        return json.loads(self.text(tool, **arguments))

    def ids(self, tool, **arguments):
        return [row["id"] for row in self.json(tool, **arguments)]


@contextmanager
def serving(folder, *flags):
    """The client's event loop has its own thread, since Playwright's may be running in this one."""
    server = StdioServerParameters(
        command=MEMKIT[0], args=[*MEMKIT[1:], "mcp", *flags], env=dict(os.environ), cwd=folder
    )
    client = Client(server, read_timeout_seconds=120)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)
