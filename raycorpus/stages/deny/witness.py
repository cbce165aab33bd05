"""Keeps a deny list from being left behind.

A missing list reads as an empty one. So `forget` notes in the workspace where it wrote, and a
config that was renamed, copied or uploaded without its list is refused.
"""

from raycorpus import files
from raycorpus.config.corpus import Config
from raycorpus.errors import UserError
from raycorpus.stages.deny.denylist import FORMAT_VERSION, Entry, read_deny_list


def _witness_url(config: Config) -> str:
    return f"{config.locate(config.workspace)}/forgotten.json"


def leave_witness(config: Config) -> None:
    witness = {"format_version": FORMAT_VERSION, "deny_list": config.deny_url}
    files.write_json(_witness_url(config), witness)


def deny_list_of(config: Config) -> list[Entry]:
    """Its entries. Deleting the list from where `forget` wrote it lifts them all."""
    url = config.deny_url
    if not files.exists(url) and files.exists(_witness_url(config)):
        written = files.read_json(_witness_url(config))["deny_list"]
        if written != url:
            ignored = " Ray does not upload what .gitignore lists." * files.is_uploaded(url)
            raise UserError(
                f"Records of this workspace were forgotten in {written}, but this config's deny "
                f"list, {url}, does not exist.{ignored} Copy the list there or name it in `deny`. "
                "To deny nothing, make an empty file there."
            )
    return read_deny_list(url)
