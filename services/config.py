"""What the operator sets for a whole installation, read from the environment and `.env`."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal

from dotenv import dotenv_values
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from .errors import InputError

PREFIX = "NOTEWRIGHT_"

CommaList = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda value: value.replace(",", " ").split() if isinstance(value, str) else value),
]


def _parted(text: str) -> list[str]:
    """At commas alone, since a path can have spaces."""
    return [part.strip() for part in text.split(",") if part.strip()]


def _named_urls(items: tuple[str, ...]) -> tuple[str, ...]:
    if not all(re.match(r"[\w.-]+=[\w+]+://", one) for one in items):
        raise ValueError("write each as name=URL, with any comma or space in it as %2C or %20")
    return items


class Settings(BaseModel):
    """Each field is set by the variable `NOTEWRIGHT_<FIELD>`. docs/settings.md explains them."""

    model_config = ConfigDict(frozen=True)

    workspace: Path = Path("workspace")
    database_url: str | None = Field(None, repr=False)
    secret_key: str | None = Field(None, min_length=32, repr=False)
    log_details: bool = False

    model: str | None = None
    tool_mode: Literal["auto", "native", "text"] = "auto"
    mcp_config: Path | None = None
    row_calls_at_once: int = Field(4, ge=1, le=64)

    sandbox: Literal["auto", "off"] = "auto"
    gateway_url: str | None = Field(None, repr=False)
    gateway_token: str | None = Field(None, repr=False)
    gateway_kernel: str = "python3"
    warm_kernels: int = Field(1, ge=0)
    max_kernels: int = Field(24, ge=1)
    idle_minutes: float = Field(30, gt=0)
    kernel_memory_mb: int = Field(8192, ge=512)
    code_timeout: float = Field(300, gt=0)
    checkpoint_mb: int = Field(4096, ge=0)
    upload_mb: int = Field(1024, gt=0)

    chromium: str | None = None
    report_folders: Annotated[
        tuple[Path, ...],
        BeforeValidator(lambda value: _parted(value) if isinstance(value, str) else value),
    ] = ()
    smtp_url: str | None = Field(None, repr=False, pattern=r"^smtps?://")
    mail_from: str | None = None
    mail_domains: CommaList = ()

    shared_databases: Annotated[CommaList, AfterValidator(_named_urls)] = Field((), repr=False)
    database_hosts: CommaList = ()
    query_seconds: float = Field(300, gt=0)
    query_mb: int = Field(1024, gt=0)

    allowed_hosts: CommaList = ()
    listen_without_sign_in: bool = False
    auth: Literal["none", "oidc", "proxy"] = "none"
    allowed_users: CommaList = ()
    proxy_header: str = "X-Forwarded-Email"
    proxy_secret: str | None = Field(None, min_length=16, repr=False)
    team_models: CommaList = ()
    model_endpoints: CommaList = ()
    team_network: bool = False
    user_kernels: int = Field(4, ge=1)
    user_storage_mb: int | None = Field(None, gt=0)
    user_monthly_dollars: float | None = Field(None, ge=0)

    @property
    def team(self) -> bool:
        """Whether people sign in, and so cannot be trusted with the machine or each other's data."""
        return self.auth != "none"

    @property
    def may_use_network(self) -> bool:
        """Whether a user may turn the network on for a session's code."""
        return self.team_network or not self.team


def load_settings(**overrides: object) -> Settings:
    """Also puts the current folder's `.env` in the environment, where LiteLLM looks for keys."""
    for name, value in dotenv_values(Path.cwd() / ".env", encoding="utf-8-sig").items():
        if value and not os.environ.get(name):
            os.environ[name] = value
    given = {
        name: value for name in Settings.model_fields if (value := os.environ.get(PREFIX + name.upper()))
    }
    try:
        settings = Settings.model_validate(given | overrides)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}.") from None
    return settings.model_copy(update={"workspace": settings.workspace.expanduser().resolve()})
