"""Read a request's parameters from JSON, a form or the query, within the limits."""

import asyncio
import json
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request
from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from starlette.datastructures import UploadFile

MOST_BYTES = 5_000_000
BODY_SECONDS = 30
MOST_FIELDS = 1100
MOST_ALTERNATIVES = 10
Text = Annotated[str, Field(min_length=0)]  # With a constraint, pydantic refuses half of a character.
Code = Annotated[str, Field(min_length=1, max_length=35)]


class Keyed(BaseModel):
    api_key: str = Field("", description="Needed only if the server was started with HUBMT_API_KEY.")


class Detection(Keyed):
    q: Text = Field(examples=["Thank you very much!"])


class Directed(Keyed):
    source: Code = Field(description="A code from /languages, or auto.", examples=["en"])
    target: Code = Field(examples=["de"])


class Translation(Directed):
    q: Text | list[Text] = Field(description="A text, or a list of texts.", examples=["Thank you very much!"])
    format: Annotated[Literal["text", "html"], BeforeValidator(lambda value: str(value).lower())] = "text"
    alternatives: int = Field(0, ge=0, le=MOST_ALTERNATIVES, description="The most to add, for one sentence.")


class Suggestion(Directed):
    q: Text = Field(description="The source text.", examples=["Clear the queue"])
    s: Text = Field("", description="Its corrected translation.", examples=["Warteschlange leeren"])


class FileTranslation(Directed):
    filename: str = Field("", json_schema_extra={"readOnly": True})
    file: bytes = Field(json_schema_extra={"format": "binary"})


Parameters = TypeVar("Parameters", bound=Keyed)


async def read_body(request: Request) -> bytes:
    too_large = HTTPException(400, f"The request is larger than {MOST_BYTES // 10**6} MB. Send it in parts.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MOST_BYTES:
                    raise too_large
    except TimeoutError as error:
        raise HTTPException(400, f"The request did not arrive within {BODY_SECONDS} seconds.") from error
    return bytes(body)


async def read_parameters(request: Request) -> dict[str, Any]:
    """An empty value counts as left out, except for the text. An upload's name is under `filename`."""
    body, fields = await read_body(request), request.query_params.multi_items()
    given: dict[str, Any] = {}
    if "json" in request.headers.get("content-type", "") or body.lstrip()[:1] == b"{":
        try:
            given = json.loads(body or "{}")
        except (ValueError, RecursionError) as error:
            raise HTTPException(400, "The body is not valid JSON in UTF-8.") from error
        if not isinstance(given, dict):
            raise HTTPException(400, "The body must be a JSON object.")
    elif not request.headers.get("content-type", "").lower().startswith("multipart/"):
        try:  # Starlette would read the letters that curl leaves unescaped as Latin-1.
            fields += parse_qsl(body.decode(), True, errors="strict", max_num_fields=MOST_FIELDS)
        except ValueError as error:
            raise HTTPException(400, f"The form is not UTF-8, or has over {MOST_FIELDS:,} fields.") from error
    else:

        async def again() -> dict[str, Any]:
            return {"type": "http.request", "body": body}

        async with Request(request.scope, again).form(max_files=1, max_fields=MOST_FIELDS) as form:
            for key, value in form.multi_items():
                if isinstance(value, UploadFile):
                    given |= {key: await value.read(), "filename": value.filename}
                else:
                    fields.append((key, value))
    texts = [value for key, value in fields if key in ("q", "q[]")]
    given = dict(fields) | ({"q": texts} if texts[1:] or "q[]" in dict(fields) else {}) | given
    return {key: value for key, value in given.items() if value is not None and (value != "" or key == "q")}


def checked(kind: type[Parameters], given: dict[str, Any]) -> Parameters:
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = "is missing" if problem["type"] == "missing" else f"is not valid: {problem['msg']}"
        raise HTTPException(400, f"The parameter {problem['loc'][0]} {cause}.") from error


def described(kind: type[Keyed], *media: str) -> dict[str, Any]:
    """Give OpenAPI's description of a body."""
    return {
        "requestBody": {
            "required": True,
            "content": {name: {"schema": kind.model_json_schema()} for name in media},
        }
    }
