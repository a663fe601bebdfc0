"""The part of `Memory` that reads the agents' transcripts."""

from __future__ import annotations

from memkit.memory.base import MemoryBase
from memkit.tables.deferred import pd
from memkit.text.dates import When


class Transcripts(MemoryBase):
    """Tells which memory is really used."""

    def sessions(self, since: When = None) -> pd.DataFrame:
        """List the sessions that Claude Code, Codex and Gemini CLI had in the loaded projects, `since` a date.

        The columns are `session`, `tool`, `project`, `started`, `ended`, `input_tokens`, `output_tokens`,
        `memory_tokens` and `transcripts`. A session includes its subagents. In a public view the table is empty.

        >>> memory.sessions().groupby("project").input_tokens.sum()
        """
        from memkit.analysis.usage import sessions_frame

        return sessions_frame(self._usage(since))

    def usage(self, since: When = None) -> pd.DataFrame:
        """Return, for each live record, how many of its project's `sessions` had `loaded`, `opened` and `written` it.

        A part of a file has that file's counts. `offered` counts the sessions that were told of it by a pointer or a
        listing. That and `loaded` rest on the sessions that are `recording` loads, and are missing if none is.
        Only sessions `since` a date count. In a public view the table is empty.

        >>> memory.usage().nlargest(5, "opened")
        """
        from memkit.analysis.usage import usage_frame

        return usage_frame(self._usage(since))
