import jsonschema
import pytest
import yaml
from kubernetes_validate import ValidationError

from cluster.validate import check_launcher, check_pods, check_rayjob, load
from raycorpus.config.load import load_config


def test_the_launcher_config_fits_rays_schema_and_authenticates():
    config = load("aws.yaml")
    check_launcher(config)
    assert config["auth_mode"] == "token"
    with pytest.raises(jsonschema.ValidationError):
        check_launcher(config | {"auth_mod": "token"})


def test_the_rayjobs_pods_fit_kubernetes_schema_and_it_authenticates():
    job = load("rayjob.yaml")
    check_pods(job)
    cluster = job["spec"]["rayClusterSpec"]
    assert cluster["authOptions"] == {"mode": "token"}
    cluster["headGroupSpec"]["template"]["spec"]["containers"][0]["imag"] = "mistyped"
    with pytest.raises(ValidationError):
        check_pods(job)


def test_a_field_that_the_crd_lacks_is_refused():
    schema = {"properties": {"apiVersion": {}, "spec": {"properties": {"entrypoint": {}}}}}
    versions = [{"name": "v1", "schema": {"openAPIV3Schema": schema}}]
    crd = {"spec": {"group": "ray.io", "versions": versions}}
    check_rayjob({"apiVersion": "ray.io/v1", "spec": {"entrypoint": "true"}}, crd)
    with pytest.raises(jsonschema.ValidationError):
        check_rayjob({"apiVersion": "ray.io/v1", "spec": {"entry": "true"}}, crd)


def test_the_example_keeps_nothing_on_the_jobs_own_disk(pytestconfig):
    config = load_config(pytestconfig.rootpath / "configs/cluster.yaml")
    assert all(
        u.startswith("s3://") for u in (config.cache_url, config.manifest_url, config.deny_url)
    )


def test_a_job_uploads_what_a_config_needs_and_no_data(tmp_path, pytestconfig):
    from ray._private.runtime_env.packaging import _dir_travel, _get_excludes

    wanted = {"jobs/build.py", "raycorpus/files.py", "manifests/a.json", "configs/a.yaml"}
    wanted |= {"configs/tokenizer.json", "configs/lists/words.txt", "configs/a.deny.jsonl"}
    data = {"data/a.txt", "a.jsonl", "work/cache/blobs/00/00", "configs/work/cache/tasks/00/00"}
    data |= {"configs/a.jsonl", "configs/data/a.txt", "configs/raw/a.parquet", ".venv/bin/ray"}
    data |= {".env", "configs/.env"}
    for name in wanted | data:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    runtime_env = yaml.safe_load((pytestconfig.rootpath / "jobs/runtime_env.yaml").read_text())
    found = []
    excludes = [_get_excludes(tmp_path, runtime_env["excludes"])]
    _dir_travel(tmp_path, excludes, found.append, include_gitignore=True)
    assert {str(path.relative_to(tmp_path)) for path in found if path.is_file()} == wanted
