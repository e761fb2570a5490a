"""Process-wide settings."""

from typing import Any

from feedline import _native
from feedline._arguments import describe_options
from feedline._values import plain


def configure(**settings: Any) -> dict[str, Any]:
    """Changes process-wide settings, and returns them all.

    Each also has a variable, such as FEEDLINE_MAX_PIXELS. A value given here wins over it, until
    it is set to `None`.
    """
    return _native.configure({name: plain(name, value) for name, value in settings.items()})


configure.__doc__ = f"{configure.__doc__}{describe_options(_native.setting_table())}"
