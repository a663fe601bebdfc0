"""Holds every list of words by which memkit guesses at meaning. Keep them short: meaning is for a judge."""

import re

STOP_WORDS = frozenset(
    """a about an and any are as at be been being but by can could did do does doing for from had has have
    he her him his how i if in into is it its me my of on or our s she should so such t than that
    the their them then there these they this those to us was we were what when where which who whom
    whose why will with would you your""".split()
)
"""Words that search and likeness pass over."""

# Words that name no subject. The two sides of a conflict often differ in just these.
MOOD_WORDS = frozenset("never always not no don must only all use every one via also md".split())

NEGATION = re.compile(
    r"\b(?:never|not|no(?: longer)?|cannot|without|avoid|\w+n['’]t|dont)\b|不要|不得|不能|不可|不必|禁止|无需|不|别|勿"
)

_ONE_TO_TEN = "one two three four five six seven eight nine ten".split()
NUMBER_WORDS = {"once": "1", "twice": "2"} | {word: str(n) for n, word in enumerate(_ONE_TO_TEN, 1)}

FILLER_WORDS = STOP_WORDS | {"always", "must", "may", "ever", "times", "time", "必", "须", "要", "需"}
"""Words in which two statements may differ and still say the same."""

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

CONDITION = re.compile(
    r"\b(?:if|when|whenever|unless|except|only|until|while|otherwise|without)\b|如果|除非", re.IGNORECASE
)
"""Words that make a rule hold only sometimes."""

DISAPPROVAL = re.compile(
    r"\b(?:never|not|don['’]t|avoid|wrong|bad|anti-?patterns?|forbidden|deprecated)\b|❌", re.IGNORECASE
)
"""Words that make what follows a bad example."""

BAN = re.compile(r"never|not |n['’]t |avoid|不|禁止|切勿")
"""Any text in lower case that forbids something has one of these."""

ADVICE = re.compile(
    r"\b(?:never|always|must|only|don['’]t|do not|avoid|prefer|instead|no longer|asla|yasak|zorunlu|her zaman)\b"
    r"|(?:^|[.:] )(?:run|use)\b|不要|不得|不能|禁止|必须|必ず|絶対",
    re.IGNORECASE,
)
"""Words by which a passage tells its reader what to do."""

COMMANDMENT = re.compile(
    r"^\W{0,6}(?:(?i:never|always|do not|don['’]t)\b|禁止|必须|不要)"
    r"|\b(?i:must (?:never|always|not))\b|\b(?:NEVER|ALWAYS|MUST)\b"
)
"""Words that make a note a rule."""

VAGUE_WORDS = frozenset(
    {"session", "project", "note", "notes", "active", "pass", "done", "complete", "fixed", "redacted"}
)
"""Words that make a poor hook for a pointer."""

VAGUE_HEADING = re.compile(
    r"notes?|facts?|misc|general|other|open|active|rules?|always(?: apply)?|必须遵守|触发提醒", re.I
)
"""Headings that name no subject."""

DAY_IN_NAME = r"20\d\d-?[01]\d-?[0-3]\d"
_DIARY = r"session|log|journal|diary|hand-?off|progress|status|retro(?:spective)?|reflection|standup|daily"
# In this order: a dated session about a decision is a log. Each is matched on a name in lower-case-with-dashes.
CATEGORY_BY_NAME = {
    "log": rf"(?:{_DIARY})s?-(?:.*-)?{DAY_IN_NAME}.*|(?:.*-)?{DAY_IN_NAME}-(?:.*-)?(?:{_DIARY})(?:-.*)?"
    rf"|{DAY_IN_NAME}(?:-?\d+)*"
    r"|session-\d+(?:-.*)?|(?:session|work|dev|change|activity)-?(?:logs?|history)|progress|journal|diary",
    "decision": r"(?:.*-)?decisions?(?:-log)?|decisions?-.*|adr-?\d+.*|(?:.*-)?决[策定].*",
    "thread": r"(?:.*-)?(?:open-(?:questions|items|issues|threads)|to-?dos?|backlog|next-steps|follow-?up(?:s|s?-queue)"
    rf"|roadmap)|(?:proposal|todo)(?:-.*)?|follow-?up|plan(?:-.*{DAY_IN_NAME}.*)?|active-context|tasks|pending|待办.*",
    "debt": r"(?:.*-)?(?:known-(?:issues|bugs|problems)|tech(?:nical)?-debt)|已知问题",
    "rule": r"(?:feedback|rule|never|always)-.*|(?:.*-)?(?:rules|conventions)|.*(?:规则|约定)",
}
FOLDERS_BY_CATEGORY = {
    "log": ("sessions", "logs", "journal", "daily", "handoffs"),
    "decision": ("decisions",),
    "thread": ("plans", "todo"),
    "rule": ("rules",),
}
