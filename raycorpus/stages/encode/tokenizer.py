"""Fetches a given tokenizer, and checks it before any work is done."""

from dataclasses import dataclass
from pathlib import Path

from raycorpus import files
from raycorpus.config.corpus import Config, Tokenizer
from raycorpus.engine.store import Blob, Store
from raycorpus.errors import UserError
from raycorpus.release.folder import ReleaseFolder
from raycorpus.release.layout import TOKENIZER
from raycorpus.sources.manifest import PinnedTokenizer
from raycorpus.text.tokens import end_token, load_tokenizer, token_type


@dataclass(frozen=True)
class Vocabulary:
    file: Blob
    eos_id: int
    largest_id: int
    dtype: str


def vocabulary_of(store: Store, document: bytes, eos: str) -> Vocabulary:
    try:
        tokenizer = load_tokenizer(document)
    except Exception as error:  # the library raises nothing narrower
        raise UserError(
            f"tokenizer: this is not a usable tokenizer.json ({error}). "
            "Name the one that a Hugging Face tokenizer's `save_pretrained` writes."
        ) from None
    eos_id, largest = end_token(tokenizer, eos), max(tokenizer.get_vocab().values())
    special = [token.content for token in tokenizer.added_tokens.values()]
    if special and eos not in special and (eos.isalnum() or len(eos) == 1):
        raise UserError(
            f"tokenizer.eos: '{eos}' is ordinary text, so it cannot mark where documents end. "
            f"Set it to one of the special tokens: {', '.join(special[:20])}."
        )
    return Vocabulary(store.put(document), eos_id, largest, token_type(largest))


def pin_tokenizer(settings: Tokenizer, pinned: PinnedTokenizer | None) -> PinnedTokenizer | None:
    """Resolves a hub revision to a commit, once."""
    if settings.hub is None:
        return None
    if pinned and pinned.hub == settings.hub:
        return pinned
    repository, _, revision = settings.hub.partition("@")
    # The hub client keeps each download in a folder named after its commit.
    return PinnedTokenizer(settings.hub, _download(repository, revision or None).parent.name)


def given_tokenizer(config: Config, pinned: PinnedTokenizer | None) -> Vocabulary | None:
    """The tokenizer that the config names, or None if one is to be trained."""
    settings = config.tokenizer
    if pinned:
        url = str(_download(pinned.hub.partition("@")[0], pinned.commit))
    elif settings.release:
        url = ReleaseFolder(config.locate_release(settings.release)).url(TOKENIZER)
    elif settings.file:
        url = config.locate(settings.file)
    else:
        return None
    try:
        document = files.read(url)
    except (FileNotFoundError, IsADirectoryError):
        raise UserError(f"tokenizer: there is no file at {url}. Name a tokenizer.json.") from None
    return vocabulary_of(Store(config.cache_url), document, settings.eos)


def _download(repository: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, TOKENIZER, revision=revision))
    except Exception as error:  # network, permission and naming errors share no base class
        raise UserError(
            f"tokenizer.hub: cannot fetch {TOKENIZER} of '{repository}' ({type(error).__name__}). "
            "Check the name, your connection, HF_TOKEN and HF_ENDPOINT, or use `tokenizer.file`."
        ) from None
