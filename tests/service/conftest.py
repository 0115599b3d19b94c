import pytest

from brbstudio.storage.models import read_model


@pytest.fixture(scope="session")
def pcvd():
    return read_model("sample:pcvd").project
