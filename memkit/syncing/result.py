"""How a sync ended."""

from dataclasses import dataclass

from memkit.secrets.finder import mask_secrets

_FINE = frozenset({"synced", "local-only", "disabled", "in-repository"})


def _masked(text: str) -> str:
    """Mask a text, also piece by piece, since a secret may be one part of a path."""
    return "/".join(map(mask_secrets, mask_secrets(text).split("/")))


@dataclass(frozen=True)
class SyncResult:
    """One store's state after a sync. Trouble is a state, not an exception, so that agents keep working.

    `state` is `synced`, `local-only`, `disabled`, `in-repository` (it travels with code), `dirty`,
    `ahead`, `behind`, `diverged`, `held-back`, `unreachable` or `failed`.

    >>> memkit.set_up_sync("init", "shared").state
    'local-only'
    """

    store: str
    state: str
    message: str
    pulled: bool = False
    pushed: bool = False
    committed: bool = False
    held_back: tuple[str, ...] = ()
    """Paths that were not sent, because of a secret or a machine's own path. A secret in a name is masked."""
    uncommitted: int = 0
    """Of a store that travels with code, how many of its files are not committed."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", _masked(self.message))
        object.__setattr__(self, "held_back", tuple(map(_masked, self.held_back)))

    @property
    def ok(self) -> bool:
        """Whether nothing needs a person's attention."""
        return self.state in _FINE

    @property
    def changed(self) -> bool:
        """Whether a commit was made, received or sent."""
        return self.pulled or self.pushed or self.committed
