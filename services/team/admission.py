"""The rules on who may reach the app. Pure functions, which the web server applies to every request."""

import hmac
import ipaddress
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from ..config import Settings
from ..errors import InputError

SECRET_HEADER = "X-Notewright-Proxy-Secret"


def is_loopback(host: str | None) -> bool:
    try:
        address = ipaddress.ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return bool((getattr(address, "ipv4_mapped", None) or address).is_loopback)


def require_safe_start(settings: Settings, address: str | None) -> None:
    """Raises `InputError` for a set-up that would let strangers in, or one user reach another."""
    local = is_loopback(address) or (address or "").startswith("unix://")
    if not (settings.team or local or settings.listen_without_sign_in):
        raise InputError(
            f"Listening on {address or 'every address'} would let anyone who reaches it run code here. Set up "
            "sign-in (NOTEWRIGHT_AUTH), or set NOTEWRIGHT_LISTEN_WITHOUT_SIGN_IN=true if something else guards it."
        )
    if not settings.team:
        return
    needed = ["allowed_users", "secret_key"]
    for name in [*needed, "proxy_secret"] if settings.auth == "proxy" else needed:
        if not getattr(settings, name):
            raise InputError(f"Team mode needs NOTEWRIGHT_{name.upper()}.")
    from ..kernels.pool import isolation_problem

    if problem := isolation_problem(settings):
        raise InputError(
            f"Team mode needs the sandbox, or remote kernels (NOTEWRIGHT_GATEWAY_URL). {problem}"
        )


def foreign_request(
    settings: Settings, host: str | None, origin: str | None, client: str | None
) -> str | None:
    """Why the request must be refused, if it must: DNS rebinding, another site's page, or another machine."""
    guarded = settings.team or settings.listen_without_sign_in
    if client and not guarded and not is_loopback(client):
        return "Notewright answers only this machine."
    known = {name.lower() for name in settings.allowed_hosts}
    name = _host_name(f"//{host or ''}")
    # Rebinding needs a name, and gains nothing where the name must also sign in.
    harmless = (settings.team and not known) or (guarded and _is_address(name))
    if not (is_loopback(name) or name in known or harmless):
        return "That host name is not allowed. Add it to NOTEWRIGHT_ALLOWED_HOSTS."
    if origin is not None and origin.partition("://")[2].lower() != (host or "").lower():
        # A proxy may have rewritten Host, so an origin that the operator named is ours too.
        return None if _host_name(origin) in known else "Requests from other sites are refused."
    return None


def user_from_proxy(settings: Settings, headers: Mapping[str, str]) -> str | None:
    """The secret shows that the proxy set the header, and not some other program that can reach the app."""
    proven = hmac.compare_digest(
        headers.get(SECRET_HEADER, "").encode(), (settings.proxy_secret or "").encode()
    )
    return user_name(headers.get(settings.proxy_header)) if proven and settings.proxy_secret else None


def user_from_claims(claims: Mapping[str, Any]) -> str | None:
    unverified = str(claims.get("email_verified", True)).lower() == "false"
    return user_name(claims.get("email")) if claims.get("is_logged_in") and not unverified else None


def user_name(text: object) -> str | None:
    """ASCII only, since lower-casing can turn another script's letter into one of ours."""
    name = text.strip() if isinstance(text, str) else ""
    return (
        name.lower()
        if name.isascii() and name.isprintable() and name not in ("", "*") and "," not in name
        else None
    )


def is_allowed(settings: Settings, user: str | None) -> bool:
    """An entry is an address or name, `@domain` for a whole domain, or `*` for anyone who signs in."""
    if user is None:
        return False
    entries = {entry.lower().replace("*@", "@") for entry in settings.allowed_users}
    from ..store.workspace import LOCAL_USER

    if user == LOCAL_USER:  # It owns what scripts store, so no stranger may have it by choosing that name.
        return user in entries
    return bool(entries & {"*", user}) or (user.count("@") == 1 and user[user.index("@") :] in entries)


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
