"""What every run of one ablation shares."""

from pydantic import Field

from raycorpus.config.section import Section
from raycorpus.config.training import TokenCount
from raycorpus.release.folder import ReleaseFolder
from raycorpus.training.loader import Loader
from raycorpus.training.settings import mixture_of

HEAD_WIDTH = 32


class Recipe(Section):
    tokens: TokenCount = 500_000
    seeds: int = Field(default=3, ge=2, le=100)  # one alone would show no spread
    length: int = Field(default=128, ge=2, le=8192)
    batch_size: int = Field(default=8, ge=1, le=4096)
    width: int = Field(default=64, ge=HEAD_WIDTH, le=4096, multiple_of=HEAD_WIDTH)
    layers: int = Field(default=2, ge=1, le=48)
    learning_rate: float = Field(default=0.006, gt=0, le=1)
    validation_bytes: int = Field(default=120_000, ge=1, le=100_000_000)

    @property
    def steps(self) -> int:
        return -(-self.tokens // (self.length * self.batch_size))

    def loader(self, release: ReleaseFolder, seed: int) -> Loader:
        """The release's own mixture, shrunk to the budget, under one packing for all."""
        phases = []
        for phase, laid in zip(
            mixture_of(release.info).phases,
            release.info.get("mixture", {}).get("phases", []),
            strict=False,
        ):
            if share := laid["sequences"] / release.info["mixture"]["sequences"]:
                phases.append(phase.model_dump() | {"tokens": None, "share": share})
        return Loader(
            release,
            batch_size=self.batch_size,
            seed=seed,
            mixture={"tokens": self.steps * self.batch_size * self.length, "phases": phases},
            packing={
                "length": self.length,
                "method": "concat",
                "long_documents": "split",
                "last_block": "pad",
                "mask_boundary_loss": False,
            },
        )
