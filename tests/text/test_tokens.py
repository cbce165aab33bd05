import json
import string

import numpy as np
import pytest
import rustbpe
from hypothesis import given

from raycorpus import UserError
from raycorpus.text import bpe
from raycorpus.text.token_spans import token_span
from raycorpus.text.tokens import encode, load_tokenizer
from tests.support import EOS, chinese, tiny_tokenizer
from tests.text import reference


def spans(tokenizer, text):
    ids = np.array(tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)
    return [token_span(tokenizer, ids, text, i) for i in range(len(ids))]


def test_a_trained_tokenizer_encodes_as_its_trainer_does():
    texts = [chinese(seed % 7) + " the quick brown fox 123" for seed in range(30)]
    trainer = rustbpe.Tokenizer()
    trainer.train_from_iterator(iter(texts), 699, pattern=bpe.PATTERN)
    tokenizer = load_tokenizer(bpe.train_bpe(texts, 700, EOS))
    assert tokenizer.token_to_id(EOS) == 699
    for text in (texts[0], chinese(99), "the fox, 12\n\n  quick"):
        assert tokenizer.encode(text).ids == trainer.encode(text)


def test_training_on_nothing_gives_the_bytes():
    assert load_tokenizer(bpe.train_bpe([], 1000, EOS)).get_vocab_size() == 257


def test_truncation_and_padding_in_the_file_are_ignored():
    document = json.loads(tiny_tokenizer())
    document["truncation"] = {
        "direction": "Right",
        "max_length": 8,
        "strategy": "LongestFirst",
        "stride": 0,
    }
    tokenizer = load_tokenizer(json.dumps(document).encode())
    ids, lengths = encode(tokenizer, [chinese(1), ""], 399, "uint16")
    assert tokenizer.decode(ids[: lengths[0] - 1].tolist()) == chinese(1)
    assert ids[-2:].tolist() == [399, 399]


def test_dropout_in_the_file_is_ignored():
    document = json.loads(tiny_tokenizer())
    document["model"]["dropout"] = 0.5
    given, plain = load_tokenizer(json.dumps(document).encode()), load_tokenizer(tiny_tokenizer())
    assert given.encode(chinese(1)).ids == plain.encode(chinese(1)).ids


def test_an_eos_that_is_not_marked_special_stays_text():
    document = json.loads(tiny_tokenizer())
    document["added_tokens"][0]["special"] = False
    tokenizer = load_tokenizer(json.dumps(document).encode())
    texts = [chinese(1), f"{EOS}前{EOS}{EOS}后{EOS}", "", EOS]
    ids, lengths = encode(tokenizer, texts, 399, "uint16")
    documents = np.split(ids, np.cumsum(lengths)[:-1])
    assert [tokenizer.decode(own[:-1]) for own in documents] == texts
    assert np.count_nonzero(ids == 399) == len(texts)


def test_an_eos_in_the_models_own_vocabulary_stays_text():
    pieces = ["<unk>", "</s>", *"<>/sab"]
    model = {"type": "Unigram", "unk_id": 0, "vocab": [[piece, -1.0] for piece in pieces]}
    document = {"version": "1.0", "normalizer": {"type": "NFKC"}, "model": model}
    tokenizer = load_tokenizer(json.dumps(document).encode())
    ids, _ = encode(tokenizer, ["a</s>b＜/s＞"], 1, "uint16")
    assert [pieces[id] for id in ids] == [*"a</s>b</s>", "</s>"]


def test_an_ordinary_character_cannot_be_the_eos():
    tokenizer = load_tokenizer(tiny_tokenizer())
    with pytest.raises(UserError, match="cannot mark where documents end"):
        encode(tokenizer, ["one; two"], tokenizer.token_to_id(";"), "uint16")


@pytest.mark.parametrize("filler", [" ", "\n", "啊", "a", "="])
def test_megabytes_of_one_character_survive(filler):
    tokenizer, text = load_tokenizer(tiny_tokenizer()), "始" + filler * 2_000_000 + "终"
    ids, _ = encode(tokenizer, [text], 399, "uint16")
    assert tokenizer.decode(ids[:-1]) == text


@given(reference.texts)
def test_byte_level_spans_are_the_characters_whose_bytes_a_token_holds(text):
    tokenizer, text = load_tokenizer(tiny_tokenizer()), text + "\ufffd" + EOS + chinese(3, 6)
    owner = [i for i, character in enumerate(text) for _ in character.encode()]
    expected, at = [], 0
    for token in tokenizer.tokenize(text, encode_special_tokens=True):  # one letter for each byte
        expected.append((owner[at], owner[at + len(token) - 1] + 1))
        at += len(token)
    assert spans(tokenizer, text) == expected


def test_spans_point_into_the_text_that_a_normaliser_changed():
    document = json.loads(tiny_tokenizer()) | {"normalizer": {"type": "NFKC"}}
    text = "e\u0301 ﬁx ＡB"
    touched = [text[a:b] for a, b in spans(load_tokenizer(json.dumps(document).encode()), text)]
    assert touched == ["e\u0301", "e\u0301", " ", "ﬁ", "ﬁ", "x", " ", "Ａ", "B"]


def test_spans_of_a_word_piece_tokenizer_step_over_unknown_tokens():
    vocab = ["[UNK]", "hello", "##s", "中", *string.ascii_lowercase]
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    document = {
        "version": "1.0",
        "added_tokens": [{"id": 0, "content": "[UNK]", "special": True, **flags}],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": True,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: id for id, token in enumerate(vocab)},
        },
    }
    text = "Héllos  zebra中 A"
    touched = [text[a:b] for a, b in spans(load_tokenizer(json.dumps(document).encode()), text)]
    assert touched == ["Héllo", "s", "zebra", "中", "A"]
