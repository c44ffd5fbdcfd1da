"""Ways in which a sitting ends early."""

from tuner.core.errors import TunerError


class AllCrashed(TunerError):
    """A study's first runs all crashed, so its code is most likely broken."""


class Stopped(BaseException):
    """Unwinds a worker that was told to stop. Its run in progress leaves no record."""
