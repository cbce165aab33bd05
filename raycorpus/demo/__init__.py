"""The demo corpus that `raycorpus init` writes."""

import shutil
from pathlib import Path

from raycorpus import files
from raycorpus.config.schema import json_schema
from raycorpus.errors import UserError

_HERE = Path(__file__).parent


def write_demo(folder: Path) -> Path:
    """Writes the config, its schema and its records. Returns the config's path."""
    names = [Path("corpus.yaml"), *(p.relative_to(_HERE) for p in sorted(_HERE.glob("data/*")))]
    if taken := [name for name in names if (folder / name).exists()]:
        raise UserError(f"{folder / taken[0]} already exists. Choose another folder.")
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(_HERE / name, folder / name)
    files.write_json(str(folder / "corpus.schema.json"), json_schema())
    return folder / names[0]
