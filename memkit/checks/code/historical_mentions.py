"""Tell a passage that relies on a thing from one that speaks of its past, or of plans."""

import re
from functools import lru_cache
from pathlib import PurePosixPath

from memkit.markdown.document import Kind, blanked
from memkit.model.passages import Passage

_REMOVAL = re.compile(
    r"\b(?:removed|removal|deleted|deletion|renamed|retired|retirement|deprecated|obsolete|superseded|replaced"
    r"|dropped|gone|since (?:migrated|moved|ported)|defunct|eliminated|decommissioned"
    r"|discontinued|reverted|formerly|no longer|any ?more"
    r"|(?:does|do|did)(?: not|n['’]t) exist|(?:was|were) (?:moved|merged|split|folded|called|named)"
    r"|(?<!is )(?<!are )(?<!be )used to (?:be|have|live|call|exist)|re-?introduce"
    r"|entfernt|gelöscht|umbenannt|ersetzt|veraltet|nicht mehr|früher|ehemals|entfallen|abgeschafft"
    r"|(?:eliminad|borrad|renombrad|reemplazad|sustituid|retirad|removid|exclu[ií]d|apagad|renomead"
    r"|substitu[ií]d|obsolet|descontinuad)[oa]s?|eliminó|borró|renombró|reemplazó|quitó|ya no|não existe mais|já não"
    r"|(?:supprim|retir|renomm|remplac|déplac)ée?s?|obsolète|n['’]existe plus|anciennement)\b"
    r"|\b(?:kaldırıl|kaldırd|silin|sildi|yeniden adlandır|değiştirildi|taşındı|artık|eskiden|emekli"
    r"|удал[её]н|удалил|переименова|замен[её]н|заменил|устарел|больше не|убран|убрал|перенес[её]н)"
    r"|删除|刪除|删掉|已删|移除|去掉|废弃|廢棄|弃用|棄用|重命名|改名|更名|不再|取代|替换|已迁移"
    r"|削除|廃止|撤去|除去|リネーム|名前を変更|名称変更|置き換え|非推奨|移行済|なくな",
    re.IGNORECASE,
)
# These are common in other senses, so they count only right beside the name.
_BEFORE = re.compile(
    r"(?:\b(?:old|legacy|former|previous(?:ly)?|original(?:ly)?|was|were|no|not|instead of|replac(?:es?|ing)"
    r"|supersedes|remov(?:es?|ing)|delet(?:es?|ing)|renam(?:es?|ing)|(?:moved|migrated|ported|extracted) from"
    r"|eski|alte[nrs]?|antigu?[oa]|ancien(?:ne)?|стар\w+)\b|旧|舊)\W*(?:\w+\W+)?$",
    re.IGNORECASE,
)
_AFTER = re.compile(
    r"\W*(?:\w+\W+)?(?:became|moved|migrated|(?:merged|split|folded) into|is (?:now|stale|absent)|yerine)\b"
    r"|[`*() ]*(?:→|->|\(now) *(?:`|\w+[_./]\w)",
    re.IGNORECASE,
)
_NOT_NOW = re.compile(
    r"(?:^\W*|\b(?=\w+\W*$))(?:plans?|planned|to-?dos?|roadmap|backlog|history|historical|changelog|proposal"
    r"|next steps|future work|geçmiş|yapılacaklar|verlauf|historial|historique|histórico|история|планы?)\b"
    r"|计划|計劃|計画|待办|历史|履歴|予定"
    # An entry of a log.
    r"|^\W*(?:proposed\b|\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}|PR #\d)|\bsession[ -]\d+(?: example)?$"
    r"|^\W*(?:evidence|files (?:modified|changed|touched|created))\W*$",
    re.IGNORECASE,
)
_STRUCK = re.compile(r"(?<!~)~~(?!~).+?~~|<(del|s|strike)>.*?</\1>", re.DOTALL)
_TASK_BOX = re.compile(r"\[[ xX]\] |TODO\b")
_EVIDENCE = re.compile(r"\W*Evidence\W*:")
_LETTER = re.compile(r"\w", re.ASCII)
_REACH = 400
"""In characters. A long list item goes on to other matters."""


def mentions(text: str, cited: str) -> list[tuple[int, int]]:
    """Where it stands as a whole word. A pattern for each name would take longer to compile than to run."""
    found, start = [], text.find(cited)
    while start >= 0:
        end = start + len(cited)
        if not _LETTER.search(text[start - 1 : start] + text[end : end + 1]):
            found.append((start, end))
        start = text.find(cited, end)
    return found


def relies_on(passage: Passage, cited: str) -> bool:
    headings = (*passage.headings, _file_title(passage.record.path))
    above = (*headings, passage.lead_in)
    if any(_REMOVAL.search(_prose(text)) for text in above) or any(map(_NOT_NOW.search, headings)):
        return False
    text = _STRUCK.sub(" ", passage.text)
    found = mentions(text, cited)
    return bool(found) and not _TASK_BOX.match(text) and not any(_is_past(text, *at) for at in found)


def _file_title(path: str) -> str:
    return PurePosixPath(path).stem.replace("_", " ")


def _is_past(text: str, start: int, end: int) -> bool:
    prose = _prose(text)
    return bool(
        _REMOVAL.search(prose, max(start - _REACH, 0), end + _REACH)
        or _BEFORE.search(prose, max(start - 50, 0), start)
        or _AFTER.match(text, end)
        or _EVIDENCE.match(text, text.rfind("\n", 0, start) + 1)
    )


@lru_cache(maxsize=64)
def _prose(text: str) -> str:
    """A word in a code span is a name, and tells nothing."""
    return blanked(text, Kind.CODE_SPAN)
