"""Words that put a thing in the past or in the future."""

import re

REMOVAL = re.compile(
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
"""Words that say that a thing is gone."""
# These are common in other senses, so they count only right beside the name.
PAST_BEFORE_NAME = re.compile(
    r"(?:\b(?:old|legacy|former|previous(?:ly)?|original(?:ly)?|was|were|no|not|instead of|replac(?:es?|ing)"
    r"|supersedes|remov(?:es?|ing)|delet(?:es?|ing)|renam(?:es?|ing)|(?:moved|migrated|ported|extracted) from"
    r"|eski|alte[nrs]?|antigu?[oa]|ancien(?:ne)?|стар\w+)\b|旧|舊)\W*(?:\w+\W+)?$",
    re.IGNORECASE,
)
PAST_AFTER_NAME = re.compile(
    r"\W*(?:\w+\W+)?(?:became|moved|migrated|(?:merged|split|folded) into|is (?:now|stale|absent)|yerine)\b"
    r"|[`*() ]*(?:→|->|\(now) *(?:`|\w+[_./]\w)",
    re.IGNORECASE,
)
PLAN_OR_LOG_HEADING = re.compile(
    r"(?:^\W*|\b(?=\w+\W*$))(?:plans?|planned|to-?dos?|roadmap|backlog|history|historical|changelog|proposal"
    r"|next steps|future work|geçmiş|yapılacaklar|verlauf|historial|historique|histórico|история|планы?)\b"
    r"|计划|計劃|計画|待办|历史|履歴|予定"
    # An entry of a log.
    r"|^\W*(?:proposed\b|\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}|PR #\d)|\bsession[ -]\d+(?: example)?$"
    r"|^\W*(?:evidence|files (?:modified|changed|touched|created))\W*$",
    re.IGNORECASE,
)
"""Headings of what is planned or past."""
NOT_A_PLAIN_STATEMENT = re.compile(
    r"\b(?:was|were|had|did|would|will|could|may|might|if|unless|when present|optional(?:ly)?"
    r"|legacy|originally|upstream|their"
    r"|e\.g|examples?|such as|like|for instance|good|bad|wrong|never|avoid|don['’]t|do not|repo|repository"
    r"|(?:creat|writ|sav|generat|produc|output|emit|record|track|append|document)(?:e|es|s|ed|ing)?"
    r"|written(?! in)|put|stores|keeps its)\b",
    re.IGNORECASE,
)
"""Words of a sentence that tells a story, supposes, gives an example, or names a file that is yet to be written."""
SAMPLE_HEADING = re.compile(
    r"\b(?:examples?|samples?|templates?|anti-?patterns?|e\.g|output)\b", re.IGNORECASE
)
"""Words above a passage that shows what something may look like."""
IN_USE_BEFORE_VERSION = re.compile(
    r"\b(?:us(?:es?|ing)|(?:are|is|runs?|built) (?:on|with)|requires?|pinned|pins|targets?|written in)\W+$",
    re.IGNORECASE,
)
OTHER_BEFORE_VERSION = re.compile(
    r"\b(?:left|from|since|before|after|until|than|in|to|least|minimum|min|under|no|not|old|older|off"
    r"|drop(?:s|ped)?|supports?|including|vs|or)\W+(?:the )?$",
    re.IGNORECASE,
)
"""Words before a version that is a bound, a plan or a thing of the past."""
OPEN_AFTER_VERSION = re.compile(
    r"[*`]*(?:\+| ?[–—→]\s?v?\d| (?:->|\((?:min|or))| (?:or|and) (?:later|newer|higher|above|up|earlier|older|below|\d)"
    r"| (?:to|through|onwards?|minimum|at least)\b)",
    re.IGNORECASE,
)
"""What makes a version the end of a range."""
