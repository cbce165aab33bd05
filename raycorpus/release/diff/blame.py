"""Gives each row of `changed` its causes, in the view `records`.

A record's text, status, group and split are explained one by one. Where the record itself is as it
was and no setting speaks of it, the cause is that of the record through which it was reached.
"""

from raycorpus.release.diff.causes import Difference
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import CONTAMINATED, CROSSING, DENIED, TRAIN_OVERLAP
from raycorpus.release.sql import Database, literal

_READING_CODE = ("raycorpus.stages.read", "raycorpus.stages.passages", "raycorpus.sources")

# What can be told from the record alone.
_OWN = f"""CREATE TEMP VIEW own AS
    WITH flagged AS (
        SELECT changed.rowid AS row, *, coalesce(new_id, old_id) AS id,
            old_id IS NULL AS added, new_id IS NULL AS removed, NOT (added OR removed) AS paired,
            paired AND (old_fingerprint IS DISTINCT FROM new_fingerprint
                OR old_bytes IS DISTINCT FROM new_bytes) AS edited,
            paired AND old_id <> new_id AS renamed,
            paired AND old_status <> new_status AS restated,
            paired AND old_group_id IS DISTINCT FROM new_group_id AS regrouped,
            paired AND old_split IS DISTINCT FROM new_split AS moved,
            coalesce(new_same_file, old_same_file) AS same_file,
            CASE WHEN old_status = 'rejected' THEN old_reasons
                WHEN new_status = 'rejected' THEN new_reasons END AS rejections
        FROM changed JOIN facts ON source = coalesce(new_source, old_source)),
    read AS (
        SELECT *, CASE WHEN NOT (added OR removed OR edited
                OR restated AND 'segmented' IN (old_status, new_status)) THEN NULL
            WHEN same_file THEN reading_cause
            WHEN cleaned AND old_edits <> new_edits THEN 'clean'
            ELSE 'inputs' END AS text_cause
        FROM flagged),
    judged AS (
        SELECT *, CASE WHEN NOT restated THEN []
            WHEN text_cause IS NOT NULL AND (rejections IS NULL
                OR list_has_any([old_status, new_status], ['quarantined', 'segmented']))
                THEN [text_cause]
            WHEN rejections IS NOT NULL THEN list_sort(list_distinct(list_transform(rejections,
                lambda r: CASE
                    WHEN r.rule = '{DENIED}' THEN coalesce(differs('deny'), text_cause)
                    WHEN r.rule = '{CONTAMINATED}'
                        THEN coalesce(differs('decontaminate'), text_cause)
                    WHEN r.rule IN ('{TRAIN_OVERLAP}', '{CROSSING}') THEN coalesce(text_cause,
                        if(moved AND splits_redrawn(), 'split', NULL), differs('inputs'),
                        differs('split'), grouping_cause())
                    WHEN list_contains(moved_rules, r.rule) THEN 'filters'
                    ELSE coalesce(text_cause, measuring_cause, if(same_file, NULL, 'inputs'),
                        differs('code'), differs('inputs'), 'code') END)))
            WHEN coalesce(new_similarity, old_similarity) < stricter_threshold() THEN ['dedup']
            ELSE [] END AS status_causes
        FROM read)
    SELECT *, CASE WHEN NOT restated THEN NULL
        WHEN rejections IS NOT NULL THEN nullif(regexp_extract(list_filter(rejections,
            lambda r: r.rule IN ('{DENIED}', '{CONTAMINATED}'))[1].detail,
            '(?s)^(?:copy|descendant) of (.*)', 1), '')
        WHEN len(status_causes) = 0 THEN coalesce(new_duplicate_of, old_duplicate_of)
        END AS status_via,
        -- An id that only the earlier release's reasons give is an id of that release.
        if(rejections IS NULL, new_duplicate_of IS NULL, old_status = 'rejected') AS via_is_old
    FROM judged"""

# The records whose change can reach others.
_MOVERS = """CREATE TEMP TABLE movers AS
    SELECT row, id, old_id, new_id, status_via, via_is_old,
        if(restated, status_causes, [text_cause]) AS causes,
        CASE WHEN added THEN 'was added' WHEN removed THEN 'was removed'
            WHEN restated THEN 'is now ' || if(new_status = 'duplicate', 'a duplicate', new_status)
            ELSE 'was edited' END AS fate
    FROM own WHERE restated OR text_cause IS NOT NULL;
    CREATE TEMP TABLE reached AS
    SELECT copy.row, via.row AS via_row, via.id AS via, via.fate,
        if(len(copy.causes) > 0, copy.causes, via.causes) AS causes
    FROM movers copy JOIN (SELECT *, old_id AS name, true AS is_old FROM movers
        UNION ALL SELECT *, new_id, false FROM movers) via
    ON via.name = copy.status_via AND via.is_old = copy.via_is_old"""

_FOLLOW_CHAINS = """UPDATE reached SET causes = via.causes FROM reached via
    WHERE len(reached.causes) = 0 AND via.row = reached.via_row AND len(via.causes) > 0"""

# For each group that some record entered or left: the record that did most to change it.
_GROUP_MOVERS = """CREATE TEMP TABLE {side}_groups AS
    SELECT {side}_group_id AS group_id, min({{
        'rank': {side}_group_id NOT IN ({side}_fingerprint, coalesce({side}_declared_group, '')),
        'id': id, 'cause': coalesce(text_cause, 'inputs'),
        'fate': CASE WHEN added THEN 'was added' WHEN removed THEN 'was removed'
            WHEN edited THEN 'was edited' ELSE 'declares another group' END}}) AS mover
    FROM own
    WHERE (text_cause IS NOT NULL OR old_declared_group IS DISTINCT FROM new_declared_group)
        AND {side}_group_id IN (SELECT {side}_group_id FROM own
            WHERE (regrouped OR moved) AND text_cause IS NULL)
    GROUP BY 1"""

_RECORDS = """CREATE TEMP VIEW records AS
    WITH joined AS (
        SELECT own.*, reached.fate, if(len(own.status_causes) > 0, status_via, via) AS status_from,
            CASE WHEN NOT restated THEN [] WHEN len(own.status_causes) > 0 THEN own.status_causes
                WHEN len(reached.causes) > 0 THEN reached.causes
                ELSE [grouping_cause()] END AS status_blame,
            moved AND coalesce(new_split_basis = 'merged', false) AS merged,
            CASE WHEN NOT (regrouped OR merged) THEN NULL
                WHEN edited THEN {'rank': false, 'id': id, 'cause': text_cause, 'fate': NULL}
                WHEN old_declared_group IS DISTINCT FROM new_declared_group
                    THEN {'rank': false, 'id': id, 'cause': 'inputs', 'fate': NULL}
                ELSE coalesce(new_groups.mover, old_groups.mover,
                    {'rank': false, 'id': id, 'cause': grouping_cause(), 'fate': NULL})
                END AS mover,
            moved AND NOT merged AND old_split IS NOT NULL AND new_split IS NOT NULL
                AND (splits_redrawn() OR NOT regrouped) AS resplit
        FROM own LEFT JOIN reached USING (row)
        LEFT JOIN old_groups ON old_groups.group_id = old_group_id
        LEFT JOIN new_groups ON new_groups.group_id = new_group_id),
    blamed AS (
        SELECT *, list_filter(status_blame || [text_cause,
            if(resplit, coalesce(differs('split'), grouping_cause()), NULL), mover.cause,
            if(renamed AND NOT edited, coalesce(differs('inputs'), reading_cause), NULL)],
            lambda cause: cause IS NOT NULL) AS blame,
            CASE WHEN restated THEN status_from
                WHEN text_cause IS NULL AND NOT resplit THEN nullif(mover.id, id) END AS via
        FROM joined)
    SELECT id, source,
        CASE WHEN added THEN 'added' WHEN removed THEN 'removed'
            WHEN restated THEN old_status || ' to ' || new_status WHEN edited THEN 'edited'
            WHEN moved THEN old_split || ' to ' || new_split
            WHEN regrouped THEN 'regrouped' ELSE 'renamed' END AS change,
        list_filter([if(added, 'added', NULL), if(removed, 'removed', NULL),
            if(edited, 'edited', NULL), if(renamed, 'renamed', NULL), if(restated, 'status', NULL),
            if(regrouped, 'group', NULL), if(moved, 'split', NULL)],
            lambda kind: kind IS NOT NULL) AS changes,
        blame[1] AS cause,
        list_filter(blame, lambda one, place: list_position(blame, one) = place) AS causes,
        via IS NOT NULL AS knock_on, via,
        concat_ws('; ',
            if(added, concat_ws(': ', 'added as ' || new_status, new_why), NULL),
            if(removed, concat_ws(': ', 'removed; it was ' || old_status, old_why), NULL),
            if(restated, CASE WHEN new_status = 'duplicate' THEN 'now ' || new_why
                    WHEN new_why IS NOT NULL THEN 'now ' || new_status || ': ' || new_why
                    WHEN old_status = 'duplicate' THEN 'now kept; it was ' || old_why
                    ELSE concat_ws(': ', 'now ' || new_status || '; it was ' || old_status, old_why)
                END || coalesce(', which ' || if(rejections IS NULL, fate, NULL), ''), NULL),
            if(edited, 'its text changed'
                || coalesce(' (' || old_bytes || ' to ' || new_bytes || ' bytes)', ''), NULL),
            if(renamed, 'it was called ' || old_id, NULL),
            CASE WHEN mover.fate IS NOT NULL
                    THEN 'its group changed because ' || mover.id || ' ' || mover.fate
                WHEN regrouped AND NOT edited THEN 'its group changed' END,
            if(moved, 'moved from ' || old_split || ' to ' || new_split || CASE
                WHEN merged THEN ' with the records that it is now joined to'
                WHEN new_split_basis = 'minimum' THEN ' to meet split.min_groups'
                ELSE '' END, NULL)) AS why,
        coalesce(new_locator, old_locator) AS locator, coalesce(new_url, old_url) AS url,
        coalesce(new_language, old_language) AS language, old_id, old_status, new_status,
        old_reasons, new_reasons, old_duplicate_of, new_duplicate_of, old_group_id, new_group_id,
        old_split, new_split, new_split_basis AS split_basis, old_tokens, new_tokens
    FROM blamed"""


def blame(db: Database, old: ReleaseFolder, new: ReleaseFolder, found: list[Difference]) -> None:
    _declare_settings(db, old, new, found)
    _declare_sources(db, [*(old.sources | new.sources)], found)
    db.execute(_OWN)
    db.execute(_MOVERS)
    while db.execute(_FOLLOW_CHAINS).fetchall() != [(0,)]:
        continue
    # Copies that only changed places with each other were moved by a setting, not by a record.
    db.execute("DELETE FROM reached WHERE len(causes) = 0 AND via_row IN (SELECT row FROM reached)")
    for side in ("old", "new"):
        db.execute(_GROUP_MOVERS.format(side=side))
    db.execute(_RECORDS)


def _declare_settings(
    db: Database, old: ReleaseFolder, new: ReleaseFolder, found: list[Difference]
) -> None:
    causes = {difference.cause for difference in found}
    thresholds = {float(release.info["config"]["dedup"]["threshold"]) for release in (old, new)}
    # Two releases that are made alike can still have inherited different splits and kept copies.
    inherits = any(release.info.get("inherited_from") for release in (old, new))
    otherwise = "split" if inherits and "code" not in causes else "code"
    macros = {
        # The cause if it is among those that really differ, else null.
        "differs(cause)": f"if(list_contains({sorted(causes)}::TEXT[], cause), cause, NULL)",
        # What joins or parts records when none of them changed.
        "grouping_cause()": literal(
            next((cause for cause in ("dedup", "inputs", "clean") if cause in causes), otherwise)
        ),
        "stricter_threshold()": f"{max(thresholds) if len(thresholds) > 1 else 0}::DOUBLE",
        "splits_redrawn()": any(d.cause == "split" and d.what != "split.inherit" for d in found),
    }
    for name, body in macros.items():
        db.execute(f"CREATE TEMP MACRO {name} AS {body}")


def _declare_sources(db: Database, sources: list[str], found: list[Difference]) -> None:
    """For each source: what can have changed the text of an unchanged file, or a verdict on it."""
    db.execute(
        """CREATE TEMP TABLE facts (source TEXT, cleaned BOOLEAN, reading_cause TEXT,
        measuring_cause TEXT, moved_rules TEXT[])"""
    )
    recoded = any(d.cause == "code" and d.what.startswith(_READING_CODE) for d in found)
    # Other inputs can change a text too, by making one of its passages a repeated one.
    otherwise = "inputs" if not recoded and any(d.cause == "inputs" for d in found) else "code"
    for source in sources:
        own = [difference for difference in found if difference.source in (None, source)]
        cleaned = any(difference.cause == "clean" for difference in own)
        paths = [difference.what.split(".") for difference in own if difference.cause == "filters"]
        limits = [path[-2] for path in paths if path[-1] in ("min", "max")]
        measuring = any(path[-1] not in ("min", "max", "languages") for path in paths)
        db.execute(
            "INSERT INTO facts VALUES (?, ?, ?, ?, ?)",
            [
                source,
                cleaned,
                "clean" if cleaned else otherwise,
                "filters" if measuring else None,
                limits + ["language"] * (["languages"] in paths),
            ],
        )
