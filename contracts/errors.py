"""The two ways in which a command fails."""


class InputError(ValueError):
    """The user's input is at fault. The message names the file, the row or key, and the remedy."""


class RunError(Exception):
    """Something other than the input is at fault: a service, a download, or nia itself."""
