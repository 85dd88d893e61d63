import pytest

from tests.dashboard.site import Site


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as made:
        yield made


@pytest.fixture
def site_on_each_store(tmp_path, store_url):
    with Site(tmp_path, store_url) as made:
        yield made
