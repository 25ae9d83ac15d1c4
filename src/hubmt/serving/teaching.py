"""Who may correct a running translator, and how often. The server and the demo share these rules."""

import secrets
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ipaddress import ip_address
from threading import Lock
from urllib.parse import urlsplit

from hubmt.messages import HubmtError

MOST_A_MINUTE = 2000
PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")


class ForbiddenError(HubmtError):
    """The client may not teach."""


class TooOftenError(HubmtError):
    """It may, a little later."""


class Teaching:
    refusal = HubmtError  # For the demo, whose code also runs without hubmt.

    def __init__(self, host: str, key: str, origins: Sequence[str] = ()) -> None:
        """`host` is what is listened on, and `origins` are the sites whose pages may call."""
        if not key and not is_loopback(host):
            raise HubmtError(
                f"with --learn on {host}, anyone could change translations. Set HUBMT_API_KEY to a secret."
            )
        self.key, self.origins = key.encode(errors="surrogateescape"), origins
        self.times, self.lock = deque[float](maxlen=MOST_A_MINUTE), Lock()

    def admit(self, headers: Mapping[str, str], key: str) -> None:
        if self.key and not secrets.compare_digest(key.encode(errors="replace"), self.key):
            raise ForbiddenError("the key is missing or wrong.")
        if not self.key and not self._is_local(headers):
            raise ForbiddenError("corrections from elsewhere need a key. Start this with HUBMT_API_KEY set.")
        with self.lock:
            if len(self.times) == MOST_A_MINUTE and time.monotonic() - self.times[0] < 60:
                raise TooOftenError(f"the limit is {MOST_A_MINUTE:,} corrections a minute. Try again soon.")
            self.times.append(time.monotonic())

    def _is_local(self, headers: Mapping[str, str]) -> bool:
        """A proxy reaches loopback too, and so does any site that is open in this machine's browser."""
        own = f"http://{headers.get('host', '')}"
        with suppress(ValueError):
            if is_loopback(urlsplit(own).hostname or "") and not any(
                name in headers for name in PROXY_HEADERS
            ):
                return headers.get("origin", own) in {own, *self.origins} - {"*"}
        return False


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host.strip("[]")).is_loopback
    return host == "localhost"
