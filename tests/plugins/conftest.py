import sys
import textwrap
from importlib import invalidate_caches

import pytest

from driftgate.plugins.registry import Registry
from tests.plugins.support import install_files


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
        return file

    return write


@pytest.fixture
def load(write):
    """Writes a monitor's file and finds it."""
    return lambda text, name="monitor.py": Registry().monitor(write(name, text))


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder of installed packages, for this test alone."""
    folder = tmp_path / "site"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    yield folder
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
            del sys.modules[name]


@pytest.fixture
def install(site):
    def install(name, files, version="1.0", editable=False):
        files = {path: textwrap.dedent(text) for path, text in files.items()}
        install_files(site, name, version, {name: name}, files, editable)
        invalidate_caches()

    return install
