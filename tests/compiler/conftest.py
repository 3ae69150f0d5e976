import pytest

from explorer.compiler import Source, compile_source


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GPU_EXPLORER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "listings"


@pytest.fixture
def build():
    def build(text, processor="gfx908", options=(), name=None, folder=None, **launch):
        return compile_source(Source(text, name=name, folder=folder), processor, options, **launch)

    return build
