"""An s3fs file system that outlasts time-outs, throttling and a restart of the server.

botocore gives up after a few seconds, and s3fs retries neither listings nor refused connections.
One handler on botocore's `needs-retry` event replaces botocore's policy for every request.
"""

import errno
import os
import random
import time
from typing import Any
from urllib.parse import urlsplit

import botocore.exceptions
import s3fs
from aiobotocore.session import AioSession
from botocore import UNSIGNED

from raycorpus.errors import UserError

_PATIENCE = "RAYCORPUS_S3_RETRY_SECONDS"
_FIRST_CONTACT_SECONDS = 5  # a server that has never answered is more likely mistyped than down
_LONGEST_PAUSE = 10
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
_PASSING_CODES = {"RequestTimeout", "IncompleteBody", "ConditionalRequestConflict"}
_NETWORK_ERRORS = (botocore.exceptions.ConnectionError, botocore.exceptions.HTTPClientError)


class _Retries:
    def __init__(self) -> None:
        self.server_exists = False
        self.gave_up = False  # then cleaning up must not wait as long again for each request

    def pause(
        self, *, attempts: int, response: Any, caught_exception: Any, request_dict: Any, **_: Any
    ) -> float | None:
        """Seconds to wait before the next attempt, or None when the outcome stands."""
        if response is not None:
            self.server_exists = True
            status, code = response[0].status_code, response[1].get("Error", {}).get("Code")
            if status not in _PASSING_STATUSES and code not in _PASSING_CODES:
                self.gave_up = False
                return None
            cause = f"HTTP {status} {code}"
        elif isinstance(caught_exception, _NETWORK_ERRORS):
            cause = type(caught_exception).__name__
        else:
            return None
        unreachable = isinstance(caught_exception, botocore.exceptions.ConnectionError)
        limit = _patience()
        if self.gave_up or (unreachable and not self.server_exists):
            limit = min(limit, _FIRST_CONTACT_SECONDS)
        waited = time.monotonic() - request_dict["context"].setdefault("since", time.monotonic())
        if waited >= limit:
            self.gave_up = True
            host = urlsplit(request_dict["url"]).netloc.rpartition("@")[2]
            # s3fs would multiply the wait by retrying one of botocore's own errors.
            raise OSError(
                errno.EIO,
                f"S3 at {host} kept failing for {waited:.0f} s ({cause}); "
                "check the server and AWS_ENDPOINT_URL",
            )
        return min(random.uniform(0.5, 1) * min(0.1 * 2.0**attempts, _LONGEST_PAUSE), limit)


_retries = _Retries()


def _patience() -> float:
    try:
        return float(os.environ.get(_PATIENCE) or 300)
    except ValueError:
        raise UserError(f"{_PATIENCE} must be a number of seconds.") from None


def assume_server_exists() -> None:
    """For a process that starts in the middle of a build, perhaps during an outage."""
    _retries.server_exists = True


def connect() -> Any:
    session = AioSession()

    async def require_credentials(*, signature_version: object, **_: Any) -> None:
        if signature_version is not UNSIGNED and await session.get_credentials() is None:
            raise PermissionError(
                errno.EACCES,
                "No AWS credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY "
                "or AWS_PROFILE, or give the machine a role",
            )

    session.register("before-sign.s3", require_credentials)
    session.register("needs-retry.s3", _retries.pause)
    return s3fs.S3FileSystem(
        session=session,
        skip_instance_cache=True,
        use_listings_cache=False,  # it would hide what other workers have written since
        default_block_size=8 << 20,  # the default reads 50 MB ahead of every seek
        max_concurrency=1,  # more costs a HEAD before every GET
        config_kwargs={"retries": {"total_max_attempts": 1}, "max_pool_connections": 32},
    )
