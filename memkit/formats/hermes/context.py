import re
from collections.abc import Sequence
from typing import Any

from memkit.formats.hermes.layout import SETTINGS
from memkit.formats.shared.finder import text_if_readable
from memkit.model.contents import Contents, File
from memkit.model.view import LOADED, Budget, View, Viewer

_JOIN = "\n§\n"
_RULE = "═" * 46
_BLOCKS = {
    "MEMORY.md": ("MEMORY (your personal notes)", "memory_char_limit", 2_200),
    "USER.md": ("USER PROFILE (who the user is)", "user_char_limit", 1_375),
}


def budget_of(file: File) -> Budget:
    _, key, default = _BLOCKS[file.path]
    settings = text_if_readable(file.store.root.parent / SETTINGS)
    found = re.search(rf"^ +{key}: *([1-9]\d{{0,8}})", settings, re.MULTILINE)
    used = len(_JOIN.join(dict.fromkeys(record.body for record in file.records)))
    return Budget(file.store.name, used, int(found[1]) if found else default, "characters")


class HermesViewer(Viewer):
    def view(self, contents: Contents, loaded: Sequence[Contents] = (), **options: Any) -> View:
        view = View("The entries that Hermes loads")
        for file in (contents.files[name] for name in _BLOCKS if contents.records_in(name)):
            budget = budget_of(file)
            usage = f"{min(100, int(budget.share * 100))}% — {budget.used:,}/{budget.limit:,} chars"
            gap = "\n\n" if view.parts else ""
            view.say(f"{gap}{_RULE}\n{_BLOCKS[file.path][0]} [{usage}]\n{_RULE}\n", file.private)
            hidden = {record.body for record in file.records if record.private}
            for at, text in enumerate(dict.fromkeys(record.body for record in file.records)):
                view.say(_JOIN + text if at else text, text in hidden)
            view.budgets.append(budget)
        # A limit refuses the next write, and cuts nothing.
        view.mark(contents.records, LOADED)
        return view


VIEWER = HermesViewer()
