"""Settings, read from `QUAKECAST_*` environment variables."""

from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


CommaSeparated = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="QUAKECAST_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("quakecast"))
    database_url: SecretStr | None = None
    api_key: SecretStr | None = None
    send_key: SecretStr | None = None
    read_key: SecretStr | None = None
    private_reads: bool = False
    log_level: str = "info"
    feed: str | None = None
    webhook_allow: CommaSeparated = []

    @property
    def database(self) -> str:
        """The database URL; unless one is set, SQLite in the data folder."""
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.data_dir / 'quakecast.db'}"
