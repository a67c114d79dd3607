"""The components that scale workers on lag. No cluster runs them here."""

import pytest
import typer
import yaml
from cloudcoil.models.keda import v1alpha1 as keda

from sameplace.cli import app
from sameplace.cli.options.kafka import PARTITIONS
from tests.deploy.test_manifests import KUBERNETES, KUSTOMIZATION, RESOURCES
from tests.support.waiting import wait_until


def load(path):
    return yaml.safe_load((KUBERNETES / path).read_text())


def variables(kustomization):
    return dict(literal.split("=") for literal in kustomization["configMapGenerator"][0]["literals"])


SCALER, AUTHENTICATION = load("keda/scaled-object.yaml"), load("keda-login/trigger-authentication.yaml")
LOGIN = load("keda-login/kustomization.yaml")
ADDED = {one["path"].rpartition("/")[2]: one["value"] for one in yaml.safe_load(LOGIN["patches"][0]["patch"])}
[TRIGGER] = SCALER["spec"]["triggers"]
[WORKER] = [one for one in RESOURCES if (one["kind"], one["metadata"]["name"]) == ("Deployment", "sameplace-worker")]


@pytest.mark.parametrize("resource", [SCALER, AUTHENTICATION], ids=lambda resource: resource["kind"])
def test_they_fit_kedas_schemas_with_no_unknown_key(resource):
    model = getattr(keda, resource["kind"]).model_validate(resource)
    assert model.model_dump(by_alias=True, exclude_unset=True) == resource


def test_the_scaler_watches_the_workers_own_group_up_to_their_partitions():
    spec, pod = SCALER["spec"], WORKER["spec"]["template"]["spec"]
    assert spec["scaleTargetRef"] == {
        "name": "sameplace-worker",
        "envSourceContainerName": pod["containers"][0]["name"],
    }
    assert {name for key, name in TRIGGER["metadata"].items() if key.endswith("FromEnv")} < set(
        variables(KUSTOMIZATION)
    )
    assert 1 <= spec["minReplicaCount"] < spec["maxReplicaCount"] == PARTITIONS
    assert TRIGGER["metadata"]["allowIdleConsumers"] == "false"


def test_keda_and_the_workers_have_one_login():
    settings, spec = variables(LOGIN), AUTHENTICATION["spec"]
    options = {option.envvar for option in typer.main.get_command(app).commands["worker"].params}
    assert settings.keys() - options == {"SAMEPLACE_KAFKA_PASSWORD_FILE"}
    assert {
        "authenticationRef": {"name": AUTHENTICATION["metadata"]["name"]},
        "sasl": settings["SAMEPLACE_KAFKA_SASL"].lower().replace("-sha-", "_sha"),
        "tls": "enable",
    } == ADDED
    assert spec["env"][0]["name"] in settings
    secret = WORKER["spec"]["template"]["spec"]["volumes"][0]["secret"]["secretName"]
    for one in spec["secretTargetRef"]:
        file = settings[f"SAMEPLACE_KAFKA_{one['parameter'].upper()}_FILE"]
        assert (one["name"], f"/secrets/{one['key']}") == (secret, file)


def test_an_idle_group_has_an_offset_on_every_partition(pipeline):
    """With no topic named, KEDA finds the topics by the group's offsets. A partition with none counts as lag."""
    pipeline.start_workers(1)
    with pipeline.admin() as admin:

        def committed():
            return sorted(admin.list_group_offsets(pipeline.group)[pipeline.group])

        wait_until(lambda: committed() == [(pipeline.input, number) for number in range(pipeline.partitions)])
