"""Keeps a deny list from being left behind.

A missing list reads as an empty one. So `forget` notes in the workspace where it wrote, and a
config whose list was deleted, or not renamed, copied or uploaded with it, is refused.
"""

from raycorpus import files
from raycorpus.config.corpus import Config
from raycorpus.errors import UserError
from raycorpus.stages.deny.denylist import FORMAT_VERSION, DenyList, read_deny_list

_WITNESS = "forgotten.json"


def leave_witness(config: Config) -> None:
    witness = {"format_version": FORMAT_VERSION, "deny_list": config.deny_url}
    files.write_json(f"{config.locate(config.workspace)}/{_WITNESS}", witness)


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
    return read_deny_list(url)
