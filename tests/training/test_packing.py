from collections import Counter
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycorpus import Loader, UserError
from raycorpus.config.training import Packing
from raycorpus.training.packing import Cutting, pack, tally
from tests.training.releases import EOS, lengths, numbered_release, rows_of

SHARDS = st.lists(st.lists(st.integers(2, 30), min_size=1, max_size=12), min_size=1, max_size=4)
RULES = st.fixed_dictionaries(
    {
        "length": st.integers(1, 16),
        "long_documents": st.sampled_from(["split", "truncate", "drop"]),
        "last_block": st.sampled_from(["pad", "drop"]),
        "reset_positions": st.booleans(),
        "reset_attention": st.booleans(),
        "mask_boundary_loss": st.booleans(),
    }
)


def kept_documents(documents, rules):
    if rules["long_documents"] == "drop":
        return [d for d in documents if len(d) <= rules["length"]]
    return [d[: rules["length"]] if rules["long_documents"] == "truncate" else d for d in documents]


def concatenated(documents, rules):
    """The rows of `concat`, a token at a time."""
    length, rows = rules["length"], []
    stream = [(token, n) for n, document in enumerate(documents) for token in document]
    usable = len(stream) - (len(stream) % length if rules["last_block"] == "drop" else 0)
    for start in range(0, usable, length):
        slots = (stream[start : start + length + 1] + [(EOS, None)] * length)[: length + 1]
        tokens, owners = (list(column) for column in zip(*slots, strict=True))
        runs = [(owner, len(list(run))) for owner, run in groupby(owners[:-1])]
        segments = [(n, o) for n, (o, size) in enumerate(runs, 1) for _ in range(size)]
        positions = [i for _, size in runs for i in range(size)]
        rows.append(
            {
                "input_ids": tokens[:-1],
                "labels": tokens[1:],
                "position_ids": positions if rules["reset_positions"] else list(range(length)),
                "segment_ids": [
                    0 if o is None else n if rules["reset_attention"] else 1 for n, o in segments
                ],
                "loss_mask": [
                    after is not None and (after == own or not rules["mask_boundary_loss"])
                    for own, after in pairwise(owners)
                ],
            }
        )
    return rows


def epoch(folder, shards, rules, dtype="int32"):
    listed = [("train", "a", sizes) for sizes in shards] + [("validation", "a", [9, 9])]
    release, documents = numbered_release(folder, listed, dtype)
    try:
        rows = rows_of(Loader(release, batch_size=3, packing=rules))
    except UserError as error:
        assert "packing drops all" in str(error)
        rows = []
    packing = Packing(**rules)
    extents = [pack(np.array(sizes), Cutting.of(packing))[1] for sizes in shards]
    account = tally(sum(map(sum, shards)), extents, packing)
    padding = sum(row["segment_ids"].count(0) for row in rows)
    assert (account.sequences, account.padded) == (len(rows), padding)
    assert account.tokens - account.dropped + account.padded == len(rows) * packing.length
    return rows, kept_documents(documents["train", "a"], rules)


@given(SHARDS, RULES, st.sampled_from(["uint16", "int32"]))
def test_concat_equals_a_plain_reference(tmp_path_factory, shards, rules, dtype):
    rows, documents = epoch(tmp_path_factory.mktemp("r"), shards, rules, dtype)
    assert sorted(rows, key=repr) == sorted(concatenated(documents, rules), key=repr)


@given(SHARDS, RULES)
def test_best_fit_cuts_only_long_documents_and_labels_every_token(tmp_path_factory, shards, rules):
    rules |= {"method": "best_fit", "reset_attention": True, "mask_boundary_loss": True}
    rows, documents = epoch(tmp_path_factory.mktemp("r"), shards, rules)
    length, found = rules["length"], Counter()
    for row in rows:
        assert row["labels"][:-1] == row["input_ids"][1:]
        columns = zip(
            *map(row.get, ("segment_ids", "input_ids", "labels", "loss_mask")), strict=True
        )
        for segment, run in groupby(columns, lambda column: column[0]):
            piece = tuple((token, label if loss else None) for _, token, label, loss in run)
            if segment:
                found[piece] += 1
            else:
                assert set(piece) == {(EOS, None)}
    labelled = [list(zip(d, [*d[1:], None], strict=True)) for d in documents]
    wanted = Counter(tuple(d[i : i + length]) for d in labelled for i in range(0, len(d), length))
    assert not found - wanted
    lost = sum(len(piece) for piece in (wanted - found).elements())
    assert lost < (length if rules["last_block"] == "drop" else 1)


@pytest.mark.parametrize("seed", range(5))
def test_best_fit_needs_as_few_sequences_as_the_textbook_algorithm(seed):
    sizes, bins = lengths(seed, 300, 64), []
    for size in sorted(sizes, reverse=True):
        if fitting := [i for i, used in enumerate(bins) if used + size <= 64]:
            bins[max(fitting, key=bins.__getitem__)] += size
        else:
            bins.append(size)
    _, extent = pack(np.array(sizes), Cutting("best_fit", 64, "split"))
    assert (extent.slots, extent.tail) == (len(bins) * 65, min(bins))
