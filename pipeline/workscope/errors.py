"""The two ways in which a command ends early. Each message names the cause and the next step."""


class UserError(Exception):
    """Bad usage or input: exit status 2."""


class StoppedEarly(Exception):
    """Work was paused and a later run resumes it: exit status 3."""
