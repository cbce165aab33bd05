"""Pairs the records of two releases, and keeps those that differ in the table `changed`.

A record of an unchanged file is the same record at the same line, whatever it is now called:
cleaning renames a record that is named after its text. Any other record goes by its id.
"""

from raycorpus.release.diff.causes import unchanged_files
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.rules import REASONS_IN_WORDS, edit_counts
from raycorpus.release.sql import Database, add_view, literal, quoted

# A record has changed if one of these has. The fingerprint alone would miss edited whitespace.
_STATE = ("id", "status", "fingerprint", "bytes", "group_id", "split")
_CARRIED = (
    *("source", "locator", "url", "language", "tokens", "reasons", "duplicate_of", "similarity"),
    *("declared_group", "split_basis"),
)


def pair_records(db: Database, old: ReleaseFolder, new: ReleaseFolder) -> None:
    """Each column of `changed` comes twice, as `old_NAME` and `new_NAME`."""
    same_file = _same_file(db, old, new)
    _add_side(db, "old", old, new, same_file)
    _add_side(db, "new", new, old, same_file)
    # Two integers for each record find those that differ. Only they are read in full.
    state = f"SELECT slot, hash({', '.join(_STATE)}) AS state"
    db.execute(
        f"""CREATE TEMP TABLE suspects AS SELECT slot
        FROM ({state} FROM old_records UNION ALL {state} FROM new_records)
        GROUP BY slot HAVING bit_xor(state) <> 0"""
    )
    for side in ("old", "new"):
        names = (*_STATE, *_CARRIED, "edits", "same_file")
        columns = ", ".join(f"{name} AS {side}_{name}" for name in names)
        db.execute(
            f"""CREATE TEMP TABLE {side}_suspects AS SELECT {columns},
            if(by_line, source || '/' || locator, id) AS key,
            {REASONS_IN_WORDS} AS {side}_why
            FROM {side}_records SEMI JOIN suspects USING (slot)"""
        )
    differs = " OR ".join(f"old_{name} IS DISTINCT FROM new_{name}" for name in _STATE)
    db.execute(
        f"""CREATE TEMP TABLE changed AS SELECT * EXCLUDE (key)
        FROM old_suspects FULL JOIN new_suspects USING (key) WHERE {differs};
        DROP TABLE suspects; DROP TABLE old_suspects; DROP TABLE new_suspects"""
    )


def _same_file(db: Database, old: ReleaseFolder, new: ReleaseFolder) -> str:
    """SQL for whether a row comes from a file that both releases read alike."""
    db.execute("CREATE TEMP TABLE unchanged (file UBIGINT)")
    tests = []
    for source, paths in unchanged_files(old, new).items():
        if all(len(r.manifest["sources"][source]["files"]) == len(paths) for r in (old, new)):
            tests.append(f"source = {literal(source)}")
        elif paths:
            db.execute("INSERT INTO unchanged SELECT hash(?, unnest(?) || ':')", [source, paths])
            tests.append("hash(source, rtrim(locator, '0123456789')) IN (FROM unchanged)")
    return " OR ".join(dict.fromkeys(tests)) or "false"


def _add_side(
    db: Database, side: str, release: ReleaseFolder, other: ReleaseFolder, same_file: str
) -> None:
    """The view `SIDE_records`, without the ledger files that both releases have byte for byte."""
    shared = {other.info["files"][name]["sha256"] for name in other.ledger_files}
    own = [n for n in release.ledger_files if release.info["files"][n]["sha256"] not in shared]
    add_view(db, f"{side}_ledger", release, own or release.ledger_files[:1])
    db.execute(
        f"""CREATE TEMP VIEW {side}_records AS
        SELECT *, same_file AND segment_start IS NULL AS by_line,
            if(by_line, hash(source, locator), hash(id)) AS slot
        FROM (SELECT {", ".join((*_STATE, *_CARRIED))}, segment_start,
            {_edits(db, side, release)} AS edits, {same_file} AS same_file
            FROM {side}_ledger WHERE {bool(own)})"""
    )


def _edits(db: Database, side: str, release: ReleaseFolder) -> str:
    """SQL for a number that two records share if cleaning made the same edits to both."""
    return " + ".join(
        f"if({quoted(name)} > 0, hash({literal(name)}, {quoted(name)}) >> 8, 0)"
        for name in edit_counts(db, f"{side}_ledger", release)
    )
