"""Follow the chains of links and mentions that start in an index."""

import re
from collections.abc import Container, Iterable

from memkit.formats import FORMATS
from memkit.markdown.document import Kind, pieces_among
from memkit.markdown.references import Reference, find_references, mentioned_files
from memkit.model.contents import Contents
from memkit.model.links import StoreLinks
from memkit.storage.cache import remembered

_FOLDER_NAME = re.compile(r"(?<![\w.-])([\w-]{1,100})/(?![\w.-]*\.md\b)|([\w-]{1,100})/(?:YYYY|<|\*)")
_NAME = re.compile(r"[\w/-]{1,200}")


def led_to(contents: Contents, starts: Iterable[tuple[str, str]], dead_ends: Container[str] = ()) -> set[str]:
    """Return the paths that these texts lead to.

    Each is given with the path of its own file, which is not read again.
    """
    links = StoreLinks(contents, FORMATS[contents.store.format].reader)
    pending = list(starts)
    reached: set[str] = set()
    own = {path for path, _ in pending}
    while pending:
        path, text = pending.pop()
        references = [*find_references(text), *(Reference("mention", name) for name in mentioned_files(text))]
        references += [Reference("wikilink", ref) for r in contents.records_in(path) for _, ref in r.cites]
        found = [links.named_by(path, reference) for reference in references]
        if path in contents.files and contents.files[path].document:
            folders = _mentioned_folders(text)
            spans = (span.text for span in pieces_among(text, Kind.CODE_SPAN))
            found += [links.by_name(name, path) for name in spans if _NAME.fullmatch(name)]
            found += [other for name, other in contents.files.items() if name.rpartition("/")[0] in folders]
        for target in filter(None, found):
            if target.path not in reached and target.path not in own:
                reached.add(target.path)
                if target.path not in dead_ends:
                    pending.append((target.path, target.text))
    return reached


@remembered
def _mentioned_folders(text: str) -> set[str]:
    """Return the folders that a text names as a whole, or by a pattern such as `sessions/YYYY-MM-DD.md`."""
    return {plain or pattern for plain, pattern in _FOLDER_NAME.findall(text)}
