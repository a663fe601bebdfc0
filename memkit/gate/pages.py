"""What may be published of the files that a site generator finds among a team's own pages."""

from pathlib import Path

from memkit.formats import FORMATS
from memkit.formats.shared.reader import is_markdown
from memkit.gate.gate import Gate
from memkit.privacy.decision import why_private
from memkit.privacy.reasons import Privacy, privacy_of
from memkit.sources.pages import Pages, Screened


class PageScreen:
    """Decides what becomes of each file in a docs folder.

    Memory that lies among the pages is published as records. Pages that lie in a store remain pages.
    """

    def __init__(self, gate: Gate, folder: Path) -> None:
        self._gate = gate
        self._folder = folder
        self._pages = Pages(gate.admitted, folder)

    def __call__(self, path: Path) -> Screened:
        sees_private = self._gate.audience.sees_private
        if not sees_private and self._pages.why_private(path):
            return Screened(False, is_private=True)
        text = None
        for contents, inner, file in self._pages.in_stores(path):
            store = contents.store
            if store.among_code:
                continue
            holds_the_pages = self._folder.is_relative_to(store.root)
            if not holds_the_pages or (file and not path.is_relative_to(self._folder)):
                return Screened(False)
            if file:
                if file.private or file.document or not file.readable or not is_markdown(inner):
                    return Screened(False)
                text = self._gate.mask.text(file)
            elif FORMATS[store.format].reader.covers(store, inner):
                return Screened(False)  # It has come since the store was read.
            elif not sees_private and privacy_of(why_private(store, inner)) >= Privacy.PRIVATE:
                return Screened(False, is_private=True)
        return Screened(True, text)
