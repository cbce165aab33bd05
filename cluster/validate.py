"""Checks the cluster configs against their published schemas.

    python -m cluster.validate [ray.io_rayjobs.yaml]

Ray ships the launcher's schema, and kubernetes-validate ships Kubernetes' own. The RayJob's schema
is the CRD in KubeRay's repository, under ray-operator/config/crd/bases.
"""

import sys
from pathlib import Path
from typing import Any

import jsonschema
import kubernetes_validate.utils as kubernetes
import yaml
from ray.autoscaler._private.util import validate_config

_FOLDER = Path(__file__).parent


def load(name: str) -> Any:
    return yaml.safe_load((_FOLDER / name).read_text())


def check_launcher(config: dict[str, Any]) -> None:
    validate_config(config)


def check_pods(job: dict[str, Any]) -> None:
    cluster = job["spec"]["rayClusterSpec"]
    for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]):
        pod = {"apiVersion": "v1", "kind": "PodTemplate", "metadata": job["metadata"]}
        kubernetes.validate(pod | {"template": group["template"]}, "1.33", strict=True)


def check_rayjob(job: dict[str, Any], crd: dict[str, Any]) -> None:
    versions = {f"{crd['spec']['group']}/{v['name']}": v for v in crd["spec"]["versions"]}
    schema = versions[job["apiVersion"]]["schema"]["openAPIV3Schema"]
    jsonschema.validate(job, _closed(schema), jsonschema.Draft4Validator)


def _closed(schema: dict[str, Any]) -> dict[str, Any]:
    """Refuses unknown fields, which Kubernetes would drop: a mistyped `authOptions`, say."""
    if "items" in schema:
        return schema | {"items": _closed(schema["items"])}
    if "properties" in schema:
        properties = {name: _closed(inner) for name, inner in schema["properties"].items()}
        return schema | {"properties": properties, "additionalProperties": False}
    return schema


if __name__ == "__main__":
    check_launcher(load("aws.yaml"))
    print("aws.yaml fits the launcher's schema.")
    check_pods(load("rayjob.yaml"))
    print("rayjob.yaml's pods fit Kubernetes' schema.")
    for path in sys.argv[1:]:
        check_rayjob(load("rayjob.yaml"), yaml.safe_load(Path(path).read_text()))
        print(f"rayjob.yaml fits {path}.")
