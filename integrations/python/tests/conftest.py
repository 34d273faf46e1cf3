"""The tests run on an installed package: `pip install "integrations/python[dev]"`, then pytest."""

import pytest

import fhegpu


@pytest.fixture(scope="session", params=["host", "gpu"])
def context(request):
    if request.param == "host":
        return fhegpu.Context.host()
    return request.getfixturevalue("gpu")


@pytest.fixture(scope="session")
def gpu():
    try:
        return fhegpu.Context.gpu()
    except fhegpu.Unsupported as error:
        pytest.skip(str(error))
