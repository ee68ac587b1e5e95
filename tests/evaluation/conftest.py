import pytest
from typer.testing import CliRunner

from hagm_sdk.cli import app


@pytest.fixture
def cli():
    def run(*arguments, **options):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)

    return run
