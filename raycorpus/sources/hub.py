"""Resolves an `hf://` path to one commit and its files."""

import glob
import re
from urllib.parse import quote, unquote

from fsspec.utils import glob_translate

from raycorpus.errors import UserError
from raycorpus.sources.listing import Listed, is_hidden, select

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
    commit, found = _listing(parts, steps[:fixed], deep=fixed < len(steps) - 1 or "**" in path)
    is_file = parts["inside"] in found
    whole_folder = fixed == len(steps) and not is_file
    folder = "".join(f"{step}/" for step in steps[: fixed - is_file])
    wanted = re.compile(".*" if whole_folder else glob_translate(parts["inside"]))
    listed = [
        Listed(name.removeprefix(folder), size, "", sha256)
        for name, (size, sha256) in found.items()
        if wanted.match(name) and (is_file or not is_hidden(name.removeprefix(folder)))
    ]
    if not (listed := select(listed, whole_folder, any_format)):
        raise UserError(f"{path} matches no file of a known format at commit {commit}.")
    return commit, f"hf://{parts['repo']}@{commit}/{folder}".rstrip("/"), listed


def _listing(
    parts: re.Match[str], steps: list[str], deep: bool
) -> tuple[str, dict[str, tuple[int, str | None]]]:
    """The commit, and the size and SHA-256 of the file at `steps` or of the files under it."""
    import huggingface_hub as hub

    api, name, kind, inside = hub.HfApi(), parts["name"], parts["kind"], "/".join(steps)
    revision, literal = parts["revision"] and unquote(parts["revision"]), inside == parts["inside"]
    try:
        commit = str(api.repo_info(name, repo_type=kind, revision=revision).sha)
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
    except hub.errors.RevisionNotFoundError:
        raise UserError(
            f"{parts['repo']} has no revision '{revision}'. Name a branch, a tag or a commit."
        ) from None
    except hub.errors.RepositoryNotFoundError:
        raise UserError(
            f"the hub has no {parts['repo']} that you may read. A data set's path starts with "
            "hf://datasets/, and a private or gated one needs HF_TOKEN."
        ) from None
    except Exception as error:  # network and permission errors share no base class
        raise UserError(
            f"cannot list {parts['repo']} ({type(error).__name__}). Check your connection, "
            "HF_TOKEN and HF_ENDPOINT."
        ) from None
    files = (entry for entry in entries if isinstance(entry, hub.RepoFile))
    return commit, {file.path: (file.size, file.lfs.sha256 if file.lfs else None) for file in files}
