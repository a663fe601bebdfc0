"""What a failed operation raises. Bad arguments raise kinds of built-in errors instead."""


class MemkitError(Exception):
    """An operation failed. The message names the place and the fix."""


class RefusedError(MemkitError):
    """A write broke a rule of memkit or of the owning tool. Nothing was written."""


class ChangedError(RefusedError):
    """A file changed after it was read. Reload the memory and make the plan again."""


class SourceError(MemkitError):
    """A remote source, or a past version of one, could not be read."""


class UsageError(ValueError):
    """A bad argument. The command reports these as the user's to mend, and other errors as its own bugs."""


class NotFoundError(KeyError):
    """A name that nothing has."""

    def __str__(self) -> str:
        return str(self.args[0])


def missing_extra(what: str, extra: str) -> MemkitError:
    return MemkitError(
        f"{what} need the `{extra}` extra. Install memkit again with it: "
        f'pip install "memkit-reporter[{extra}] @ git+<memkit\'s URL>", or pip install ".[{extra}]" in a clone.'
    )
