"""Settings, read from `QUAKECAST_*` environment variables."""

from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.errors import InvalidInput


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


CommaSeparated = Annotated[list[str], NoDecode, BeforeValidator(_split)]
Secrets = Annotated[list[SecretStr], NoDecode, BeforeValidator(_split)]
Level = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="QUAKECAST_", env_ignore_empty=True)

    data_dir: Annotated[Path, AfterValidator(Path.expanduser)] = Field(
        default_factory=lambda: user_data_path("quakecast")
    )
    database_url: SecretStr | None = None
    database_connections: PositiveInt = 80  # PostgreSQL allows 100 unless told otherwise
    workers: PositiveInt = 1
    api_key: Secrets = []
    send_key: Secrets = []
    read_key: Secrets = []
    private_reads: bool = False
    log_level: Level = "info"
    feed: str | None = None
    region: str | None = None  # with the next three, what `region add` takes
    area: str | None = None
    mc: float | None = None
    display_name: str | None = None
    webhook_allow: CommaSeparated = []

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            causes = (f"QUAKECAST_{e['loc'][0]}".upper() + f": {e['msg']}" for e in error.errors())
            raise InvalidInput("; ".join(causes)) from None

    @property
    def database(self) -> str:
        """The database URL; unless one is set, SQLite in the data folder."""
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.data_dir / 'quakecast.db'}"
