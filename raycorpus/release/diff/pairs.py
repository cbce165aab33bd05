"""Pairs the records of two releases, and keeps those that differ in the table `changed`.

A record of an unchanged file is the same record at the same line, whatever it is now called:
cleaning renames a record that is named after its text. Any other record goes by its id.
"""

from raycorpus.release.diff.causes import unchanged_files
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.rules import REASONS_IN_WORDS
from raycorpus.release.sql import Database, add_view, literal, quoted

# A record has changed if one of these has. The fingerprint alone would miss edited whitespace.
_STATE = ("id", "status", "fingerprint", "bytes", "group_id", "split")
_CARRIED = (
    *("source", "locator", "url", "language", "tokens", "reasons", "why", "duplicate_of"),
    *("similarity", "declared_group", "split_basis", "edits", "same_file"),
)


def pair_records(db: Database, old: ReleaseFolder, new: ReleaseFolder) -> None:
    """Each column of `changed` comes twice, as `old_NAME` and `new_NAME`."""
    db.execute("CREATE TEMP TABLE unchanged (source TEXT, prefix TEXT)")
    for source, paths in unchanged_files(old, new).items():
        db.execute("INSERT INTO unchanged SELECT ?, unnest(?::TEXT[]) || ':'", [source, paths])
    _add_side(db, "old", old, new)
    _add_side(db, "new", new, old)
    # Two integers for each record find the few that differ. Only those are read in full.
    state = f"SELECT hash(key) AS slot, hash(concat_ws(chr(0), {', '.join(_STATE)})) AS state"
    db.execute(
        f"""CREATE TEMP TABLE suspects AS SELECT slot
        FROM ({state} FROM old_records UNION ALL {state} FROM new_records)
        GROUP BY slot HAVING bit_xor(state) <> 0"""
    )
    for side in ("old", "new"):
        columns = ", ".join(f"{name} AS {side}_{name}" for name in (*_STATE, *_CARRIED))
        db.execute(
            f"""CREATE TEMP TABLE {side}_suspects AS SELECT key, {columns} FROM {side}_records
            SEMI JOIN suspects ON slot = hash(key)"""
        )
    differs = " OR ".join(f"old_{name} IS DISTINCT FROM new_{name}" for name in _STATE)
    db.execute(
        f"""CREATE TEMP TABLE changed AS SELECT * EXCLUDE (key)
        FROM old_suspects FULL JOIN new_suspects USING (key) WHERE {differs};
        DROP TABLE suspects; DROP TABLE old_suspects; DROP TABLE new_suspects"""
    )


def _add_side(db: Database, side: str, release: ReleaseFolder, other: ReleaseFolder) -> None:
    """The view `SIDE_records`, without the ledger files that both releases have byte for byte."""
    shared = {other.info["files"][name]["sha256"] for name in other.ledger_files}
    own = [n for n in release.ledger_files if release.info["files"][n]["sha256"] not in shared]
    add_view(db, f"{side}_ledger", release, own or release.ledger_files[:1])
    present = db.table(f"{side}_ledger").columns
    edits = ", ".join(
        f"if({quoted(name)}::TEXT NOT IN ('0', '[]'), {literal(name)} || {quoted(name)}, NULL)"
        for name in sorted(release.info.get("edit_columns", []))
    )
    db.execute(
        f"""CREATE TEMP VIEW {side}_records AS
        SELECT *, if(same_file AND segment_start IS NULL, source || '/' || locator, id) AS key
        FROM (SELECT id, status, fingerprint, bytes, group_id, split, source, locator, url,
            language, tokens, reasons, duplicate_of, similarity, declared_group, segment_start,
            {"split_basis" if "split_basis" in present else "NULL::TEXT"} AS split_basis,
            {REASONS_IN_WORDS} AS why, concat({edits or "''"}) AS edits,
            source || '/' || rtrim(locator, '0123456789')
                IN (SELECT source || '/' || prefix FROM unchanged) AS same_file
            FROM {side}_ledger WHERE {bool(own)})"""
    )
