"""What every trial works with: a project, its data, and the bytes that a build must produce."""

import hashlib
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from benchmarks.generate import Copies, Pool, write_source
from cluster.rehearsal.minio import Minio, use_aws_environment
from cluster.rehearsal.nodes import JOB_SECONDS, Cluster
from raycorpus import files
from raycorpus.text.bpe import train_bpe

BUCKET = "s3://example-corpus"
_REPOSITORY = Path(__file__).parents[2]
_S3_PORT = 9000
_SOURCES = 6
_SOURCE_BYTES = 500_000
_DATA = ("ledger/", "text/", "token")


def expect(holds: object, failure: str) -> None:
    if not holds:
        raise AssertionError(failure)


def checksums(release: str) -> dict[str, str]:
    """Of the bytes that must be the same however a release was built, as they are stored."""
    names = [n for n in files.read_json(f"{release}/release.json")["files"] if n.startswith(_DATA)]
    return {name: hashlib.sha256(files.read(f"{release}/{name}")).hexdigest() for name in names}


class Bench:
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.folder, self._cleanup = folder, cleanup
        self.minio = Minio(folder / "minio", _S3_PORT)
        use_aws_environment(self.minio.port)
        self.minio.start()
        cleanup.callback(self.minio.stop)
        files.filesystem(BUCKET).mkdir(BUCKET)
        self.project = folder / "project"
        for part in ("raycorpus", "jobs", "configs"):
            shutil.copytree(_REPOSITORY / part, self.project / part)
        self._write_inputs()
        reference = folder / "reference"
        self.run(*self.local_build(reference))
        self.expected = checksums(f"{reference}/releases/v1")
        self.tasks = len(list(reference.glob("cache/tasks/*/*")))
        expect(any(name.endswith(".bin") for name in self.expected), "No record was kept.")

    def _write_inputs(self) -> None:
        demo = _REPOSITORY / "raycorpus/demo/data/notes.jsonl"
        clauses = Pool.of(re.findall(r"[^\x00-\x7f]{4,}", demo.read_text("utf-8")))
        names = [f"source-{number}" for number in range(_SOURCES)]
        for number, name in enumerate(names):
            pool = Pool(clauses.clauses[number:], clauses.lengths + 20)
            write_source(
                pool, self.project / "data" / name, Copies(5, True), text_bytes=_SOURCE_BYTES
            )
        for file in self.project.glob("data/*/*"):
            files.write(f"{BUCKET}/raw/{file.parent.name}/{file.name}", file.read_bytes())
        # The tokenizer travels with the job. The data, though beside it, must not.
        tokenizer = train_bpe(clauses.clauses.to_pylist(), 600, "<|endoftext|>")
        (self.project / "configs/tokenizer.json").write_bytes(tokenizer)
        shutil.copytree(self.project / "data", self.project / "configs/stray")

        def write_config(name: str, settings: dict[str, Any], root: str) -> None:
            sources = [{"name": source, "path": f"{root}/{source}"} for source in names]
            settings = settings | {"sources": sources, "tokenizer": {"file": "tokenizer.json"}}
            (self.project / "configs" / name).write_text(yaml.safe_dump(settings))

        example = yaml.safe_load((self.project / "configs/cluster.yaml").read_text())
        write_config("cluster.yaml", example, f"{BUCKET}/raw")
        write_config("local.yaml", {"name": example["name"]}, "../data")

    @cached_property
    def _cluster(self) -> Cluster:
        cluster = Cluster(self.folder / "c", self.minio.port)
        self._cleanup.callback(cluster.stop)
        cluster.start_head()
        return cluster

    def cluster(self, workers: int = 2) -> Cluster:
        """The cluster, with lost worker nodes replaced."""
        while len(self._cluster.workers) < workers:
            self._cluster.add_worker()
        return self._cluster

    def submit(
        self, *overrides: str, program: Sequence[str] = ("python", "jobs/build.py")
    ) -> subprocess.CompletedProcess[str]:
        settings = [f"--set={override}" for override in overrides]
        entrypoint = [*program, "configs/cluster.yaml", *settings]
        return self._cluster.submit(self.project, entrypoint)

    def build_on_cluster(self, name: str) -> str:
        """Builds in a new workspace on S3, checks the release, and returns the job's log."""
        job = self.submit(f"workspace={BUCKET}/{name}")
        expect(job.returncode == 0, f"The job failed:\n{job.stdout}")
        self.check(f"{BUCKET}/{name}")
        return job.stdout

    def local_build(self, workspace: Path | str) -> list[str]:
        config = self.project / "configs/local.yaml"
        command = [sys.executable, "-m", "raycorpus", "build", str(config), "--workers=2"]
        return [*command, f"--set=workspace={workspace}"]

    def run(self, *command: str) -> str:
        ended = subprocess.run(command, capture_output=True, text=True, timeout=JOB_SECONDS)
        expect(ended.returncode == 0, f"{' '.join(command)} failed:\n{ended.stdout}{ended.stderr}")
        return ended.stdout

    def check(self, workspace: Path | str) -> None:
        """One release, sound, and with the bytes of the undisturbed local build."""
        names = [n for n in files.names_in(f"{workspace}/releases") if not n.startswith(".")]
        expect(names == ["v1"], f"{workspace} has the releases {names}.")
        release = f"{workspace}/releases/v1"
        expect(checksums(release) == self.expected, f"{release} differs from the local build.")
        self.run(sys.executable, "-m", "raycorpus", "verify", release)
