"""Repositories on the Hub, and one clear line for each way that reaching them fails."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, RemoteEntryNotFoundError
from huggingface_hub.utils import validate_repo_id

from hubmt.files import read_text
from hubmt.messages import HubmtError, clipped

AGAIN = "Nothing here has changed, so run the same command again"
ADVICE = {
    401: "the Hub does not accept the token. Run `hf auth login`, or set HF_TOKEN, with a write token.",
    403: "the token may not write there. Use a write token, and a name under your own user or organization.",
    429: f"the Hub's rate limit was reached. {AGAIN} in a few minutes.",
}
# What the Hub itself puts in a new repository.
FIRST_FILES = {
    "model": {".gitattributes"},
    "space": {".gitattributes", "README.md", "index.html", "style.css"},
}


def check_name(name: str) -> None:
    try:
        validate_repo_id(name)
    except HFValidationError as error:
        raise HubmtError(
            f"{clipped(name)} is no repository name. Write owner/name, with letters, digits, -, _ and . only."
        ) from error


class Repository:
    """A repository that `open` created is deleted if the `with` block fails and leaves it empty."""

    def __init__(self, name: str, kind: str, sdk: str = "gradio") -> None:
        """Refuse a bad name or token, and create nothing. Only a Space has an `sdk`."""
        check_name(name)
        if not (token := get_token()):
            raise HubmtError(
                "there is no Hub token. Run `hf auth login`, or set HF_TOKEN, with a write token."
            )
        self.api, self.name, self.kind, self.sdk, self._token = HfApi(), name, kind, sdk, token
        self.private = self.is_new = False
        with self._explained():
            try:
                access = self.api.whoami().get("auth", {}).get("accessToken", {})
            except HfHubHTTPError as error:  # This question has a strict rate limit, and `open` asks again.
                if error.response.status_code == 401:
                    raise
            else:
                if access.get("role") == "read":
                    raise HubmtError(f"{name} was not published: {ADVICE[403]}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure and self.is_new:
            with suppress(HubmtError), self._explained():  # The first failure is the one to report.
                if self.files() <= FIRST_FILES[self.kind]:
                    self.api.delete_repo(self.name, repo_type=self.kind)

    def open(self, private: bool) -> None:
        """Create it if need be, and prove that the token may write to it."""
        self.private = private
        with self._explained():
            self._create(private)
            # Only asks how a file would be sent, which is the first step of any upload. Nothing is stored.
            probe = CommitOperationAdd("README.md", b"?")
            self.api.preupload_lfs_files(self.name, [probe], repo_type=self.kind)

    def _create(self, private: bool) -> None:
        options: dict[str, Any] = {"repo_type": self.kind, "private": private or None}
        options |= {"space_sdk": self.sdk} if self.kind == "space" else {}
        try:
            self.name = self.api.create_repo(self.name, **options).repo_id
            self.is_new = True
        except HfHubHTTPError as error:
            if error.response.status_code not in (402, 403, 409):
                raise
            # It exists, or the token may write to it without the right to create it.
            self.name = self.api.create_repo(self.name, exist_ok=True, **options).repo_id
            hidden = self.api.repo_info(self.name, repo_type=self.kind).private
            self.private = private or bool(hidden)
            if private and hidden is False:
                raise HubmtError(
                    f"{self.name} exists and is public, but this must stay private. "
                    "Make it private in its settings, or give another name."
                ) from error

    @property
    def url(self) -> str:
        return f"{self.api.endpoint}/{'spaces/' if self.kind == 'space' else ''}{self.name}"

    def files(self) -> set[str]:
        with self._explained():
            return set(self.api.list_repo_files(self.name, repo_type=self.kind))

    def fetch(self, file: str) -> Path | None:
        with self._explained():
            try:
                return Path(self.api.hf_hub_download(self.name, file, repo_type=self.kind))
            except RemoteEntryNotFoundError:
                return None

    def fetch_text(self, file: str) -> str:
        """The text is empty if there is no such file."""
        return read_text(path, f"{file} in {self.url}") if (path := self.fetch(file)) else ""

    def commit(self, folder: Path, message: str, replaced: tuple[str, ...] = ()) -> str:
        """Commit the whole folder and return the hash. Any `replaced` file that it lacks is removed."""
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        additions = [CommitOperationAdd(path.relative_to(folder).as_posix(), path) for path in files]
        lacking = {name for name in replaced if not (folder / name).exists()}
        stale = [CommitOperationDelete(name) for name in sorted(lacking and lacking & self.files())]
        with self._explained():
            return self.api.create_commit(
                self.name, [*additions, *stale], commit_message=message, repo_type=self.kind
            ).oid

    def _quoted(self, message: object) -> str:
        """Quote a message on one short line, and without the token."""
        return " ".join(str(message).replace(self._token, "…").split())[:200]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except HubmtError:
            raise
        except Exception as error:  # The client wraps some errors, and its HTTP library differs by version.
            cause: Any = error
            while not isinstance(cause, HfHubHTTPError) and cause.__cause__:
                cause = cause.__cause__
            detail = self._quoted(error).rstrip(".")
            status = cause.response.status_code if isinstance(cause, HfHubHTTPError) else None
            if status == 400 and type(error) is ValueError:  # The client's wrapping of a refused card.
                advice = f"the Hub refuses the card ({detail}). Fix the top of README.md."
            elif status:
                refusal = f"the Hub refuses it (HTTP {status}: {self._quoted(cause.server_message)})."
                if status == 402 and self.kind == "space" and self.sdk == "gradio":
                    refusal += " A Gradio Space needs a paid plan; `hubmt demo` shows the same page here."
                    refusal += " --static-space is free."
                advice = ADVICE.get(
                    status, refusal if status < 500 else f"the upload broke off (HTTP {status}). {AGAIN}."
                )
            else:
                advice = f"the connection to the Hub failed ({detail}). Check the network. {AGAIN}."
            what = f"the Space {self.name}" if self.kind == "space" else self.name
            raise HubmtError(f"{what} was not published: {advice}") from None
