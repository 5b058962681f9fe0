"""Errors that a user can fix. Each message names the cause and, where it can, the cure."""


class QuakecastError(Exception):
    """Shown to the user as it stands, without a traceback."""


class InvalidInput(QuakecastError):
    """A value, file or bundle is not acceptable."""


class TooLarge(InvalidInput):
    """Input is past a stated limit of size or nesting."""


class NotFound(QuakecastError):
    """The named event, region, rule or other thing does not exist."""


class Conflict(QuakecastError):
    """The request is well formed, but the present state does not allow it."""


class NotReady(Conflict):
    """A region cannot forecast as things stand. Other regions are not affected."""


class Unavailable(QuakecastError):
    """The database or a provider did not answer; trying again later may work."""
