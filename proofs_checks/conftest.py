import pytest


@pytest.fixture
def witness(request):
    """Tell the ledger what refutes a statement."""
    return lambda text: request.node.user_properties.append(("witness", text))


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Every number is computed afresh, and no journal is left in the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield
