"""Resolves an `hf://` path to one commit and its files."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, unquote

from raycorpus.errors import UserError
from raycorpus.sources.listing import Listed, glob_regex, is_hidden, select

_PATIENCE_SECONDS = 60  # the client would wait for ever
_PATH = re.compile(
    r"hf://(?P<repo>(?:(?P<kind>dataset|space)s/)?(?P<name>[^/@]+/[^/@]+))"
    r"(?:@(?P<revision>refs/(?:convert|pr)/[^/]+|[^/]+))?/?(?P<inside>.*?)/?"
)


def is_on_hub(path: str) -> bool:
    return path.startswith("hf://")


def _parts(path: str) -> re.Match[str]:
    if (parts := _PATH.fullmatch(path)) is None:
        raise UserError(f"write {path} as hf://datasets/OWNER/NAME[@REVISION]/FILES.")
    return parts


def with_revision(path: str, revision: str | None) -> str:
    """A source's `revision` says which one to read, unless the path does."""
    parts = _parts(path)
    if parts["revision"] or not revision:
        return path
    return f"hf://{parts['repo']}@{quote(revision, safe='')}/{parts['inside']}"


def resolve(path: str, any_format: bool) -> tuple[str, str, list[Listed]]:
    """The commit, the URL of the files' root at that commit, and the files."""
    parts = _parts(path)
    steps = parts["inside"].split("/") if parts["inside"] else []
    fixed = next((i for i, step in enumerate(steps) if glob.has_magic(step)), len(steps))
    with errors_explained(path):
        commit, found = _listing(parts, steps[:fixed], deep=fixed < len(steps) - 1 or "**" in path)
    is_file = parts["inside"] in found
    whole_folder = fixed == len(steps) and not is_file
    folder = "".join(f"{step}/" for step in steps[: fixed - is_file])
    wanted = glob_regex("**" if whole_folder else parts["inside"])
    listed = [
        Listed(name.removeprefix(folder), size, "", sha256)
        for name, (size, sha256) in found.items()
        if wanted.match(name) and (is_file or not is_hidden(name.removeprefix(folder)))
    ]
    if not (listed := select(path, listed, whole_folder, any_format)):
        raise UserError(f"{path} matches no file of a known format at commit {commit}.")
    return commit, f"hf://{parts['repo']}@{commit}/{folder}".rstrip("/"), listed


def _listing(
    parts: re.Match[str], steps: list[str], deep: bool
) -> tuple[str, dict[str, tuple[int, str | None]]]:
    """The commit, and the size and SHA-256 of the file at `steps` or of the files under it."""
    import huggingface_hub as hub

    api, name, kind, inside = hub.HfApi(), parts["name"], parts["kind"], "/".join(steps)
    revision, literal = parts["revision"] and unquote(parts["revision"]), inside == parts["inside"]
    info = api.repo_info(name, repo_type=kind, revision=revision, timeout=_PATIENCE_SECONDS)
    commit = str(info.sha)
    if info.gated:  # anyone may list its files, but not read them
        api.auth_check(name, repo_type=kind)
    try:
        entries = []
        if literal and inside:
            folder = "/".join(steps[:-1]) or None  # listed, since mirrors serve only GET requests
            beside = api.list_repo_tree(name, folder, repo_type=kind, revision=commit)
            entries = [entry for entry in beside if entry.path == inside]
        if not any(isinstance(entry, hub.RepoFile) for entry in entries):
            tree = api.list_repo_tree(
                name, inside or None, recursive=deep or literal, repo_type=kind, revision=commit
            )
            entries = list(tree)
    except hub.errors.EntryNotFoundError:
        entries = []
    files = (entry for entry in entries if isinstance(entry, hub.RepoFile))
    return commit, {file.path: (file.size, file.lfs.sha256 if file.lfs else None) for file in files}


@contextmanager
def errors_explained(path: str) -> Iterator[None]:
    """Says why the hub failed. The client's own messages may quote a signed address."""
    try:
        yield
    except Exception as error:
        if is_on_hub(path) and (why := _explanation(_parts(path), error)):
            raise UserError(why) from None
        raise


def _explanation(parts: re.Match[str], error: BaseException | None) -> str | None:
    from huggingface_hub import errors

    repo = parts["repo"]
    match error:
        case None | UserError():
            return None
        case errors.GatedRepoError():
            return f"{repo} is gated. Accept its terms on the hub, and set HF_TOKEN."
        case errors.RevisionNotFoundError():
            revision = unquote(parts["revision"] or "main")
            return f"{repo} has no revision '{revision}'. Name a branch, a tag or a commit."
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            return (
                f"the hub has no {repo} that you may read. A data set's path starts with "
                "hf://datasets/, and a private one needs HF_TOKEN."
            )
        case errors.OfflineModeIsEnabled():
            return f"cannot reach {repo} while HF_HUB_OFFLINE is set. Unset it."
        case errors.HfHubHTTPError() if error.response.status_code == 429:
            return f"the hub limits requests for {repo}. Wait a few minutes, or set HF_TOKEN."
        case errors.HfHubHTTPError():
            cause = f"HTTP {error.response.status_code}"
        case errors.HTTPError():  # type: ignore[attr-defined]
            cause = type(error).__name__
        case _:  # fsspec and `files` wrap the client's errors in their own
            return _explanation(parts, error.__cause__)
    return f"cannot read {repo} ({cause}). Check your connection, HF_TOKEN and HF_ENDPOINT."
