"""Process-wide settings."""

import functools
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from feedline import _native
from feedline._arguments import describe_options, unknown
from feedline._aws import profile_credentials
from feedline._errors import ArgumentError, OptionError
from feedline._values import plain

_LATEST_EXPIRY = 2**32

_functions: dict[str, Callable[[], Any] | None] = {"credentials": None}


def configure(**settings: Any) -> dict[str, Any]:
    """Changes process-wide settings, and returns them all.

    Each also has a variable, such as FEEDLINE_MAX_PIXELS. A value given here wins over it, until
    it is set to `None`.

    `credentials`, which has no variable, is a function for buckets. It returns a dict or an object
    with `access_key`, `secret_key` and perhaps `token` and `expiry_time`, or `None` for anonymous
    access. For Google, a `token` alone will do. It is called again, on any thread, when they are
    about to expire or are refused.
    """
    known = [name for name, *_ in _native.setting_table()] + list(_functions)
    for name in settings:
        if name not in known:
            raise OptionError(unknown("option", name, known))
    source = settings.pop("credentials", _functions["credentials"])
    # These errors must not show what they were given.
    if source is not None and not callable(source):
        raise ArgumentError("credentials must be a function that returns them")

    current = _native.configure({name: plain(name, value) for name, value in settings.items()})
    _functions["credentials"] = source
    _native.set_credentials(None if source is None else functools.partial(_ask, source))
    return current | _functions


def _ask(source: Callable[[], Any]) -> list[Any]:
    given = source()
    if given is None:
        return ["", "", "", None]
    access_key, secret_key, token, expiry = (
        given.get(name) if isinstance(given, Mapping) else getattr(given, name, None)
        for name in ("access_key", "secret_key", "token", "expiry_time")
    )
    if token and access_key is None and secret_key is None:
        access_key = secret_key = ""
    if not all(isinstance(part, str) for part in (access_key, secret_key, token or "")):
        raise OptionError(
            "the credentials function must return None, or the strings access_key and secret_key "
            "in a dict or an object"
        )
    return [access_key, secret_key, token or "", None if expiry is None else _seconds(expiry)]


def _seconds(time: Any) -> int:
    try:
        time = datetime.fromisoformat(time) if isinstance(time, str) else time
        return int(
            max(0, min(time.timestamp() if isinstance(time, datetime) else time, _LATEST_EXPIRY))
        )
    except (TypeError, ValueError):
        raise OptionError(
            "expiry_time must be a datetime, an ISO 8601 string, or seconds since 1970"
        ) from None


_native.set_profile_resolver(lambda profile: _ask(lambda: profile_credentials(profile)))
configure.__doc__ = f"{configure.__doc__}{describe_options(_native.setting_table())}"
