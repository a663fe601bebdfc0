"""Text that is fit for a terminal or a log."""

import re

from memkit.text.secrets import mask_secrets

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def safe(text: object) -> str:
    """Without secrets, and without the characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", mask_secrets(str(text)))
