"""The keys of AWS profiles that only botocore can work out."""

import functools
import os
import time
from typing import Any

from feedline._errors import OptionError, StorageError

# botocore renews keys ten minutes before they expire, and does not tell when that is.
_ASK_AGAIN_SECONDS = 300


def profile_credentials(profile: str) -> dict[str, Any]:
    """For a profile that assumes a role, signs in, or runs a program. Empty is the default one."""
    try:
        from botocore.exceptions import BotoCoreError, ClientError
    except ImportError:
        raise OptionError(
            "the AWS profile gets its keys from a role, a sign-in or a program: install botocore"
        ) from None
    settings = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
    try:
        keys = _source(profile, settings, os.getpid()).get_frozen_credentials()
    except (BotoCoreError, ClientError) as error:
        raise StorageError(f"the AWS profile '{profile or 'default'}': {error}") from error
    return {
        "access_key": keys.access_key,
        "secret_key": keys.secret_key,
        "token": keys.token,
        "expiry_time": time.time() + _ASK_AGAIN_SECONDS,
    }


@functools.lru_cache(maxsize=16)
def _source(profile: str, settings: frozenset[tuple[str, str]], process: int) -> Any:
    """The last two arguments only key the cache: a source holds connections and locks."""
    import botocore.session

    session = botocore.session.Session(profile=profile or None)
    _refuse_metadata_services(session.full_config["profiles"], profile or "default")
    chain = session.get_component("credential_provider")
    chain.remove("iam-role")
    chain.remove("container-role")
    source = chain.load_credentials()
    if source is None:
        raise OptionError(f"the AWS profile '{profile or 'default'}' gives no keys")
    return source


def _refuse_metadata_services(profiles: dict[str, Any], name: str) -> None:
    for _ in profiles:
        profile = profiles.get(name, {})
        if profile.get("credential_source", "Environment").lower() != "environment":
            raise OptionError(
                f"the AWS profile '{name}' needs a metadata service, which Feedline never asks: "
                "give it a credentials function"
            )
        name = profile.get("source_profile", name)
