"""Who may talk to a server of ours."""

import ipaddress
from collections.abc import Mapping

from nia.contracts.errors import InputError
from nia.infra import settings


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_foreign(headers: Mapping[str, str], *, any_host: bool) -> bool:
    """Whether another site's page sent this: openly, or through a name that points here."""
    host, origin = headers.get("host", ""), headers.get("origin")
    name = host if host.endswith("]") else host.rpartition(":")[0] or host
    if origin is not None and origin.partition("://")[2].lower() != host.lower():
        return True
    return not (any_host or is_loopback(name))


def check_address(host: str) -> None:
    if not (settings.token() or is_loopback(host)):
        raise InputError(f"Set NIA_TOKEN before the API listens on {host}, which is not loopback.")
