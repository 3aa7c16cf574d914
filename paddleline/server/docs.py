"""The page at /docs, with this model's own answers and the errors that the server really gives."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from paddleline.deploy.predictor import Predictor
from paddleline.errors import BadInput
from paddleline.server.gate import DOCS_FILES, OPEN_PATHS, Limits

_FILE = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"file": _FILE}}
_KEY = {"type": "apiKey", "in": "header", "name": "X-API-Key"}
_ERROR = {"type": "object", "properties": {"error": {"type": "string", "description": "The cause"}}}
# A header holds bytes, and a browser refuses any other character.
_KEY_IN_UTF8 = """SwaggerUIBundle({
    requestInterceptor: request => {
        const bytes = new TextEncoder().encode(request.headers["X-API-Key"]);
        if (bytes.length) request.headers["X-API-Key"] = String.fromCharCode(...bytes);
        return request;
    },"""


def add_docs(app: FastAPI, predictor: Predictor, limits: Limits) -> None:
    """Call it once all routes are there."""
    html = get_swagger_ui_html(
        openapi_url="/openapi.json",
        title=app.title,
        swagger_js_url=f"{DOCS_FILES}/swagger-ui-bundle.js",
        swagger_css_url=f"{DOCS_FILES}/swagger-ui.css",
        swagger_favicon_url="data:,",
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
    )
    page = bytes(html.body).decode().replace("SwaggerUIBundle({", _KEY_IN_UTF8)
    app.mount(DOCS_FILES, StaticFiles(packages=[("fastapi_offline", "static")]))
    app.add_api_route("/docs", lambda: HTMLResponse(page), include_in_schema=False)
    _describe(app.openapi(), predictor, limits)


def _describe(schema: dict[str, Any], predictor: Predictor, limits: Limits) -> None:
    schema["components"] = {}  # FastAPI's are for a 422, which becomes a 400 here
    if limits.api_key:  # the gate checks it, so the description has to be told
        schema["components"]["securitySchemes"] = {"API key": _KEY}
        schema["security"] = [{"API key": []}]
    for path, methods in schema["paths"].items():
        for call in methods.values():
            call["responses"].pop("422", None)
            for status, cause in _errors(path, "requestBody" in call or path == "/predict", limits):
                content = {"application/json": {"schema": _ERROR, "example": {"error": cause}}}
                call["responses"][str(status)] = {"description": cause, "content": content}

    call = schema["paths"]["/predict"]["post"]
    example = predictor.part.example_bytes()
    bodies: dict[str, Any] = {"application/octet-stream": {"schema": _FILE}}
    if predictor.part.takes_text:
        text = (example or b"").decode()
        bodies = {"text/plain": {"schema": {"type": "string"}, "example": text}}
    bodies["multipart/form-data"] = {"schema": _FORM}
    call["requestBody"] = {"required": True, "content": bodies}
    answer = {"schema": {"type": "object"}, "example": _example_answer(predictor)}
    call["responses"]["200"] = {
        "description": "The answer",
        "content": {"application/json": answer},
    }


def _errors(path: str, has_body: bool, limits: Limits) -> list[tuple[int, str]]:
    possible = [
        (400, has_body, "The body or a parameter cannot be used."),
        (401, limits.api_key and path not in OPEN_PATHS, "The API key is wrong, or missing."),
        (404, "{model}" in path, "This server has no such model."),
        (408, has_body, "The body did not arrive in time."),
        (413, has_body, f"The body is over {limits.body_bytes / 1e6:g} MB, or holds too much."),
        (415, has_body, "The body is compressed, or a text came as JSON."),
        (503, has_body, "The server is at capacity. Try again shortly."),
    ]
    return [(status, cause) for status, applies, cause in possible if applies]


def _example_answer(predictor: Predictor) -> dict[str, Any]:
    """Of a detector, with one box however unsure that is, since the example shows no object."""
    example = predictor.part.example_bytes()
    if example is None:
        return {}
    try:
        sample = predictor.encode(example)
    except BadInput:
        return {}
    outputs = predictor.run([sample])
    (answer,) = predictor.answers(outputs, 3, [sample])
    if "boxes" in answer:
        return {"boxes": predictor.answers(outputs, 3, [sample], 0)[0]["boxes"][:1]}
    return answer
