import pytest

from gist.environment import Environment, is_loopback

SECRET_VARIABLES = ["GIST_PASSWORD", "GIST_API_KEY", "OPENAI_API_KEY", "OPENAI_CUSTOM_HEADERS"]


def test_variables_are_read_at_construction_and_empty_means_unset(monkeypatch):
    monkeypatch.setenv("GIST_DB", "first.duckdb")
    assert Environment().gist_db == "first.duckdb"
    monkeypatch.setenv("GIST_DB", "")
    assert Environment().gist_db == "gist.duckdb"


@pytest.mark.parametrize("value", ["", "0", "false", "No", "1", "yes", "off", "anything"])
def test_read_only_is_true_unless_value_is_empty_0_false_or_no(monkeypatch, value):
    monkeypatch.setenv("GIST_READ_ONLY", value)
    assert Environment().gist_read_only == (value in ("1", "yes", "off", "anything"))


@pytest.mark.parametrize("name", SECRET_VARIABLES)
def test_secret_is_read_but_omitted_from_repr(monkeypatch, name):
    monkeypatch.setenv(name, "a secret value")
    environment = Environment()
    assert getattr(environment, name.lower()) == "a secret value"
    assert "secret" not in f"{environment} {environment!r}"


def test_invalid_values_do_not_prevent_reading_other_variables(monkeypatch):
    for name in ("GIST_API_KEY", "GIST_ARXIV_PAUSE", "OMP_NUM_THREADS", "GIST_DB"):
        monkeypatch.setenv(name, "not UTF-8: \udcff")
    monkeypatch.setenv("GIST_ENCODER", "a/model")
    assert Environment().model_dump(by_alias=True)["GIST_ENCODER"] == "a/model"


def test_is_loopback_accepts_only_localhost_and_loopback_addresses():
    assert all(map(is_loopback, ["localhost", "127.0.0.1", "127.0.0.2", "::1"]))
    assert not any(map(is_loopback, [None, "", "0.0.0.0", "::", "192.0.2.1", "localhost.example.org"]))
