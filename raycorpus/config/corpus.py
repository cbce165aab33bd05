"""The config of one corpus."""

from typing import Any, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from raycorpus import files
from raycorpus.config.cluster import Stage, StageResources
from raycorpus.config.curation import Benchmark
from raycorpus.config.dedup import Dedup
from raycorpus.config.filters import Filters
from raycorpus.config.privacy import Clean
from raycorpus.config.section import Location, Name, Section
from raycorpus.config.sources import Source
from raycorpus.config.training import Mixture, Packing

LATEST = "latest"


class Split(Section):
    salt: str = "v1"
    train: int = Field(default=900, ge=0)
    validation: int = Field(default=50, ge=0)
    test: int = Field(default=50, ge=0)
    inherit: Location | None = LATEST  # or an earlier release; null draws by hash alone
    min_groups: int = Field(default=0, ge=0)  # of each source, in validation and in test

    @field_validator("train", "validation", "test", mode="before")
    @classmethod
    def _check_whole(cls, given: Any) -> Any:
        if isinstance(given, float) and 0 < given < 1:
            raise ValueError(f"shares are counted in thousandths; write {round(given * 1000)}")
        return given

    @model_validator(mode="after")
    def _check_total(self) -> Self:
        if (total := self.train + self.validation + self.test) != 1000:
            raise ValueError(f"train, validation and test must add up to 1000, not {total}")
        return self


class TokenizerTraining(Section):
    vocab_size: int = Field(default=32768, ge=257, le=1 << 20)  # 256 bytes and EOS at the least
    sample_bytes: int = Field(default=24_000_000, ge=1)


TOKENIZER_KINDS = ("train", "file", "hub", "release")


class Tokenizer(Section):
    train: TokenizerTraining | None = None
    file: Location | None = None
    hub: str | None = None  # OWNER/NAME or OWNER/NAME@REVISION
    release: Location | None = None
    eos: str = Field(default="<|endoftext|>", min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _choose_one(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        chosen = [k for k in TOKENIZER_KINDS if given.get(k) is not None]
        if len(chosen) > 1:
            raise ValueError(f"{' and '.join(chosen)} are both given; keep one, or set one to null")
        return given if chosen else given | {"train": {}}


class Shards(Section):
    max_tokens: int = Field(default=1 << 26, ge=1, le=1 << 28)


class Config(Section):
    name: Name
    workspace: Location = "work"
    manifest: Location | None = None
    sources: list[Source] = Field(min_length=1)
    clean: Clean = Field(default_factory=Clean)
    filters: Filters = Field(default_factory=Filters)
    dedup: Dedup = Field(default_factory=Dedup)
    decontaminate: list[Benchmark] = Field(default_factory=list)
    deny: Location | None = None
    split: Split = Field(default_factory=Split)
    tokenizer: Tokenizer = Field(default_factory=Tokenizer)
    shards: Shards = Field(default_factory=Shards)
    packing: Packing = Field(default_factory=Packing)
    mixture: Mixture = Field(default_factory=Mixture)
    resources: dict[Stage, StageResources] = Field(default_factory=dict)
    _folder: str = PrivateAttr(".")

    @model_validator(mode="after")
    def _check_source_names(self) -> Self:
        names = [source.name.casefold() for source in self.sources]  # they become folders
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two sources are named '{repeated[0]}'; give each its own name")
        return self

    def locate(self, path: str) -> str:
        """A path of the config as an absolute one. Relative paths start at the config's folder."""
        return files.absolute(path, self._folder)

    def locate_release(self, name_or_path: str) -> str:
        """A bare name, such as `v1`, is a release of this workspace."""
        if "/" in name_or_path:
            return self.locate(name_or_path)
        return f"{self.releases_url}/{name_or_path}"

    @property
    def cache_url(self) -> str:
        return f"{self.locate(self.workspace)}/cache"

    @property
    def releases_url(self) -> str:
        return f"{self.locate(self.workspace)}/releases"

    @property
    def manifest_url(self) -> str:
        url = self.locate(self.manifest or f"{self.name}.manifest.json")
        if self.manifest is None and files.is_uploaded(url) and not files.exists(url):
            return f"{self.locate(self.workspace)}/{self.name}.manifest.json"  # to outlive the job
        return url

    @property
    def deny_url(self) -> str:
        return self.locate(self.deny or f"{self.name}.deny.jsonl")
