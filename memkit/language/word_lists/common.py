"""Words that say little by themselves."""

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
_ONE_TO_TEN = "one two three four five six seven eight nine ten".split()
NUMBER_WORDS = {"once": "1", "twice": "2"} | {word: str(n) for n, word in enumerate(_ONE_TO_TEN, 1)}
FILLER_WORDS = STOP_WORDS | {"always", "must", "may", "ever", "times", "time", "必", "须", "要", "需"}
"""Words in which two statements may differ and still say the same."""
VAGUE_HEADING = re.compile(
    r"notes?|facts?|misc|general|other|open|active|rules?|always(?: apply)?|必须遵守|触发提醒", re.I
)
"""Headings that name no subject."""
