"""Keeps a deny list from being left behind.

A missing list reads as an empty one. So `forget` notes in the workspace where it wrote, and a
config whose list was deleted, or not renamed, copied or uploaded with it, is refused.
"""

from raycorpus import files
from raycorpus.config.corpus import Config
from raycorpus.errors import UserError
from raycorpus.stages.deny.bindings import with_bindings
from raycorpus.stages.deny.denylist import DenyList, read_deny_list

_WITNESS = "forgotten.json"
_FORMAT_VERSION = 1


def leave_witness(config: Config) -> None:
    witness = {"format_version": _FORMAT_VERSION, "deny_list": config.deny_url}
    if witnessed_list(workspace := config.locate(config.workspace)) != [config.deny_url]:
        files.write_json(f"{workspace}/{_WITNESS}", witness)


def witnessed_list(workspace: str) -> list[str]:
    """Where `forget` last wrote for this workspace, if it ever did."""
    url = f"{workspace}/{_WITNESS}"
    return [files.read_json(url)["deny_list"]] if files.exists(url) else []


def deny_list_of(config: Config) -> DenyList:
    url = config.deny_url
    for written in () if files.exists(url) else witnessed_list(config.locate(config.workspace)):
        ignored = " Ray does not upload what .gitignore lists." * files.is_uploaded(url)
        problem = f"this config's deny list, {url}, does not exist.{ignored} Copy the list there"
        if written == url:
            problem = "that file is gone. Restore it"
        raise UserError(
            f"Records of this workspace were forgotten in {written}, but {problem}, or name it "
            "in `deny`. To deny nothing, make an empty file there."
        )
    return with_bindings(read_deny_list(url), config.locate(config.workspace))
