"""An s3fs file system that outlasts time-outs, throttling and a restart of the server.

botocore and s3fs give up after a few seconds, and s3fs does not retry a refused connection. One
handler on botocore's `needs-retry` event replaces both policies, and every failure is an OSError.
"""

import errno
import io
import os
import random
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import botocore.exceptions
import s3fs
from aiobotocore.session import AioSession
from botocore import UNSIGNED
from botocore.parsers import ResponseParserError
from fsspec.asyn import sync, sync_wrapper

from raycorpus.errors import UserError

_PATIENCE = "RAYCORPUS_S3_RETRY_SECONDS"
_FIRST_CONTACT_SECONDS = 5  # a server that has never answered is more likely mistyped than down
_LONGEST_PAUSE = 10
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
_PASSING_CODES = {"RequestTimeout", "IncompleteBody", "ConditionalRequestConflict"}
_NETWORK_ERRORS = (
    aiohttp.ClientError,
    botocore.exceptions.ConnectionError,
    botocore.exceptions.FlexibleChecksumError,
    botocore.exceptions.HTTPClientError,
    botocore.exceptions.IncompleteReadError,
)
# s3fs gives these no error number, or the same one.
_NUMBERS: dict[object, int] = {
    FileNotFoundError: errno.ENOENT,
    "InvalidRange": errno.ERANGE,
    "PreconditionFailed": errno.EEXIST,
}
_LARGEST_PUT = 5 << 30
_CHECK_ACCESS = "check that the AWS credentials are right, have not expired, and allow this"


class _Downloaded:
    """A response's body that has arrived whole, with the methods that s3fs calls."""

    def __init__(self, data: bytes) -> None:
        self._stream = io.BytesIO(data)
        self.close = self._stream.close

    async def read(self, size: int | None = None) -> bytes:
        return self._stream.read(size)


async def _download(reply: dict[str, Any]) -> Exception | None:
    """What broke the transfer, if anything. Left to s3fs, it would fall outside the retries."""
    if body := reply.get("Body"):
        try:
            reply["Body"] = _Downloaded(await body.read())
        except _NETWORK_ERRORS as error:
            return error
        finally:
            body.close()
    return None


class _Retries:
    def __init__(self) -> None:
        self.server_exists = False
        self.gave_up = False  # then cleaning up must not wait as long again for each request

    async def pause(
        self, *, attempts: int, response: Any, caught_exception: Any, request_dict: Any, **_: Any
    ) -> float | None:
        """Seconds to wait before the next attempt, or None when the outcome stands."""
        if response is not None:
            self.server_exists |= "x-amz-request-id" in response[0].headers
            status, code = response[0].status_code, response[1].get("Error", {}).get("Code")
            if status in _PASSING_STATUSES or code in _PASSING_CODES:
                cause = f"HTTP {status} {code}"
            elif broken := await _download(response[1]):
                cause = type(broken).__name__
            else:
                self.server_exists, self.gave_up = True, False
                return None
        elif isinstance(caught_exception, _NETWORK_ERRORS):
            cause = type(caught_exception).__name__
        else:
            return None
        # botocore takes a web page for an error 500, so an answer alone proves no S3.
        doubtful = response or isinstance(caught_exception, botocore.exceptions.ConnectionError)
        limit = _patience()
        if self.gave_up or (doubtful and not self.server_exists):
            limit = min(limit, _FIRST_CONTACT_SECONDS)
        now = time.monotonic()
        waited = now - request_dict["context"].setdefault("since", now)
        if waited >= limit:
            self.gave_up = True
            host = urlsplit(request_dict["url"]).netloc.rpartition("@")[2]
            # s3fs would multiply the wait by retrying one of botocore's own errors.
            raise OSError(
                errno.EIO,
                f"S3 at {host} kept failing for {waited:.0f} s ({cause}); "
                "check the server and AWS_ENDPOINT_URL",
            )
        pause = min(0.1 * 2.0 ** min(attempts, 10), _LONGEST_PAUSE, limit)
        return random.uniform(0.5, 1) * pause


_retries = _Retries()


def _patience() -> float:
    try:
        return float(os.environ.get(_PATIENCE) or 300)
    except ValueError:
        raise UserError(f"{_PATIENCE} must be a number of seconds.") from None


def assume_server_exists() -> None:
    """For a process that starts in the middle of a build, perhaps during an outage."""
    _retries.server_exists = True


class _FileSystem(s3fs.S3FileSystem):  # type: ignore[misc]
    read_timeout = 60  # botocore's own. Copying a shard can keep a server silent for s3fs's 15 s

    async def _call_s3(self, method: str, *settings: Any, **request: Any) -> Any:
        url = f"s3://{request.get('Bucket')}/{request.get('Key') or request.get('Prefix', '')}"
        try:
            return await super()._call_s3(method, *settings, **request)
        except ResponseParserError:
            raise OSError(
                errno.EIO, "The answer is not S3's; check AWS_ENDPOINT_URL", url
            ) from None
        except (botocore.exceptions.BotoCoreError, ValueError) as error:
            cause = " ".join(str(error).split()).rstrip(".")
            raise OSError(errno.EINVAL, f"{cause}; check the URL and AWS settings", url) from None
        except OSError as error:
            cause = (error.strerror or str(error)).rstrip(".")
            code = getattr(error.__cause__, "response", {}).get("Error", {}).get("Code")
            # The answer to a HEAD has no body, so that an expired token is just "Bad Request".
            if code and (isinstance(error, PermissionError) or code == "400"):
                raise PermissionError(errno.EACCES, f"{cause}; {_CHECK_ACCESS}", url) from None
            if code == "PreconditionFailed" and "IfMatch" in request:
                raise OSError(errno.ESTALE, "It changed while it was being read", url) from None
            number = _NUMBERS.get(code) or _NUMBERS.get(type(error)) or error.errno or errno.EIO
            raise OSError(number, cause, url) from None

    call_s3 = sync_wrapper(_call_s3)

    async def _pipe_file(self, path: str, data: bytes, **options: Any) -> Any:
        # s3fs sends two chunks or more in parts, which a killed writer leaves where no `gc` looks.
        return await super()._pipe_file(path, data, chunksize=_LARGEST_PUT // 2, **options)

    def update(self, url: str, change: Callable[[bytes], bytes]) -> None:
        """The store refuses the write if another came since the read. Both are then repeated."""
        place = dict(zip(("Bucket", "Key"), self.split_path(url), strict=False))
        while True:
            try:
                reply = self.call_s3("get_object", **place)
                data, unchanged = sync(self.loop, reply["Body"].read), {"IfMatch": reply["ETag"]}
            except FileNotFoundError:
                data, unchanged = b"", {"IfNoneMatch": "*"}
            try:
                self.call_s3("put_object", **place, Body=change(data), **unchanged)
                return
            except OSError as error:
                if error.errno not in (errno.ESTALE, errno.EEXIST):
                    raise
            time.sleep(random.uniform(0, 0.1))


def connect() -> Any:
    session = AioSession()

    async def require_credentials(*, signature_version: object, **_: Any) -> None:
        if signature_version is not UNSIGNED and await session.get_credentials() is None:
            raise PermissionError(
                errno.EACCES,
                "No AWS credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY "
                "or AWS_PROFILE, give the machine a role, or for a public bucket set "
                "FSSPEC_S3_ANON=true",
            )

    session.register("before-sign.s3", require_credentials)
    session.register("needs-retry.s3", _retries.pause)
    return _FileSystem(
        session=session,
        skip_instance_cache=True,
        use_listings_cache=False,  # it would hide what other workers have written since
        default_block_size=8 << 20,  # the default reads 50 MB ahead of every seek
        max_concurrency=1,  # more costs a HEAD before every GET
        config_kwargs={"retries": {"total_max_attempts": 1}, "max_pool_connections": 32},
    )
