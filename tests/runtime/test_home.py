import pytest

from interest_tasks.errors import UserError
from interest_tasks.runtime.home import Home
from interest_tasks.storage.workspace import Workspace


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path, Workspace.create(tmp_path / "ws", "concurrent_tasks = 3"))


def test_secrets_are_made_once_and_only_the_owner_can_read_them(home):
    first = home.environment(), home.passwords()
    assert (home.environment(), home.passwords()) == first
    assert len(first[0]["AIRFLOW__API_AUTH__JWT_SECRET"]) >= 64
    assert len(set(first[1].values())) == 4
    assert [path.stat().st_mode & 0o777 for path in home.folder.glob("*.json")] == [0o600, 0o600]


def test_another_airflows_variables_are_left_out_and_ours_are_kept(home, monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS", "true")
    monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", "postgresql://production")
    monkeypatch.setenv("AIRFLOW__INTEREST_TASKS__BUILD_SCHEDULE", "0 5 * * *")
    environment = home.environment()
    assert "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS" not in environment
    assert environment["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"].startswith(f"sqlite:///{home.folder}/")
    assert environment["AIRFLOW__INTEREST_TASKS__BUILD_SCHEDULE"] == "0 5 * * *"
    assert environment["AIRFLOW__CORE__PARALLELISM"] == "3"


def test_each_workspace_has_its_own_folder_outside_it(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    one, other = (Home.of(Workspace.create(tmp_path / side / "ws")).folder for side in "ab")
    assert one != other
    assert one.is_relative_to(tmp_path / "state")


def test_a_folder_that_cannot_be_made_names_the_variable_to_set(home, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", "/dev/null")
    with pytest.raises(UserError, match="Set XDG_STATE_HOME"), Home.of(home.ws).claim():
        pass
