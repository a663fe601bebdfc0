"""Words that ask for, forbid or deny something."""

import re

NEGATION = re.compile(
    r"\b(?:never|not|no(?: longer)?|cannot|without|avoid|\w+n['’]t|dont)\b|不要|不得|不能|不可|不必|禁止|无需|不|别|勿"
)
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
