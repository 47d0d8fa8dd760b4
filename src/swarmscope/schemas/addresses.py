"""Which addresses only this machine can reach, and which requests come from another site's web page."""

from ipaddress import ip_address

# Nobody can register a name under these. A container reaches its host's loopback as `host.docker.internal`.
_PRIVATE_ENDINGS = (".localhost", ".internal")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def why_foreign(
    host: str | None, origin: str | None, *, local_only: bool, public_host: str | None = None
) -> str | None:
    """Why a request with these `Host` and `Origin` headers must be refused, if it must.

    A server is `local_only` if it listens on loopback and has no login. Another site could then point its own name at
    this machine, and use it as its own. Any other server goes by names that it cannot know, such as a service's.
    """
    if local_only and host:  # a browser always sends one
        name = (host if host.endswith("]") else host.rsplit(":", 1)[0]).lower()
        if not is_loopback(name) and not name.endswith(_PRIVATE_ENDINGS):
            return "without a login, this server answers only as localhost or 127.0.0.1"
    if origin is not None and origin.partition("://")[2] not in filter(None, (host, public_host)):
        return "requests from other sites are refused"
    return None
