import shutil

import pytest

from driftgate.store.connection import Store
from tests.servers.jira import JiraCloud, JiraDataCenter
from tests.servers.servicenow import ServiceNow
from tests.servers.webhook import Webhook
from tests.signals.world import World


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "store.db"
    Store(f"sqlite:///{path}").close()
    return path


@pytest.fixture
def world(tmp_path, empty_store):
    made = World(f"sqlite:///{shutil.copy(empty_store, tmp_path)}")
    yield made
    made.store.close()


def _serving(world, kind):
    with kind(clock=world.seconds) as server:
        world.use(desk=server.config())
        yield server


@pytest.fixture(params=[JiraCloud, JiraDataCenter, ServiceNow])
def desk(request, world):
    """Each ticket system in turn, as the world's only signal."""
    yield from _serving(world, request.param)


@pytest.fixture(params=[JiraCloud, JiraDataCenter])
def jira(request, world):
    yield from _serving(world, request.param)


@pytest.fixture
def cloud(world):
    yield from _serving(world, JiraCloud)


@pytest.fixture
def snow(world):
    yield from _serving(world, ServiceNow)


@pytest.fixture
def hook(world):
    yield from _serving(world, Webhook)
