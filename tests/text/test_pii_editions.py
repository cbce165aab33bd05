"""Edition 1 is a stored format: released deny lists hash text as it masks.

`pii_edition_1.txt` marks what the release that wrote those lists masked, mistakes included. Never
edit it to make this test pass.
"""

from pathlib import Path

import pyarrow as pa

from benchmarks.pii import text_and_release
from raycorpus.config.privacy import Clean
from raycorpus.stages.cleaning import clean_texts


def test_edition_1_masks_as_it_did_when_it_was_released():
    lines = Path(__file__).with_name("pii_edition_1.txt").read_text("utf-8").splitlines()
    texts, wanted = zip(*map(text_and_release, lines), strict=True)
    masked, edits = clean_texts(pa.array(texts, pa.large_string()), Clean(), edition=1)
    assert masked.to_pylist() == list(wanted)
    kinds = ("api_token", "bank_card", "email", "ip_address", "phone", "private_key", "resident_id")
    assert set(edits) == {"controls_removed", *(f"pii_{kind}" for kind in kinds)}


def test_edition_1_masks_the_known_tokens_but_not_those_that_a_url_names():
    known, named = "ghp_" + "a1" * 18, "b2" * 18
    text = pa.array([f"http://a.cn/?a={known}&token={named}&b=x%20{known}"], pa.large_string())
    [masked] = clean_texts(text, Clean(), edition=1)[0].to_pylist()
    assert masked == f"http://a.cn/?a=[API_TOKEN]&token={named}&b=x%20{known}"
