"""The service's OpenAPI description for the model that now answers, and a page that shows it to people."""

import json
import shlex

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from rosenblatt import __version__, limits
from rosenblatt.display import pages
from rosenblatt.display.document import Document, Grid, Title
from rosenblatt.web.serving.answering import Answer, JsonSchema
from rosenblatt.web.serving.watched_model import Loaded
from rosenblatt.wording.words import Words

_JSON_TYPES = {str: "string", float: "number", int: "number", bool: "boolean", list: "array"}


def _answer_schema(example: Answer, task: str, say: Words) -> JsonSchema:
    if task == "tags":  # which keys there are depends on the row
        types = dict.fromkeys(("sentences", "entities", "tokens", "tags", "confidence"), "array")
    else:
        types = {name: _JSON_TYPES[type(value)] for name, value in example.items()} | {
            "explanation": "string"
        }
    return {
        "type": "object",
        "properties": {
            name: {"type": kind, "description": say(f"answer_{name}")} for name, kind in types.items()
        },
    }


def _list_of(name: str, example: object) -> dict:
    schema = {"type": "array", "items": {"$ref": f"#/components/schemas/{name}"}}
    return {"application/json": {"schema": schema, "example": [example]}}


def openapi(service: FastAPI, name: str, loaded: Loaded, say: Words) -> dict:
    """Return FastAPI's description of the routes, with the model's own rows and answers."""
    answerer = loaded.answerer
    about = say("about_service", rows=limits.REQUEST_ROWS, megabytes=limits.REQUEST_BYTES // 2**20)
    specification = get_openapi(title=name, version=__version__, description=about, routes=service.routes)
    specification["components"]["schemas"] |= {
        "Row": answerer.row_schema(say),
        "Answer": _answer_schema(loaded.example_answer, answerer.task, say),
    }
    predict = specification["paths"]["/predict"]["post"]
    predict["requestBody"] = {"required": True, "content": _list_of("Row", answerer.example())}
    predict["responses"]["200"]["content"] = _list_of("Answer", loaded.example_answer)
    predict["responses"]["422"]["description"] = say("about_422")
    predict["responses"]["413"] = {**predict["responses"]["422"], "description": say("about_413")}
    if answerer.task == "tags":
        predict["parameters"] = []
    return specification


def _grid(descriptions: dict[str, str], say: Words) -> Document:
    rows = [[name, about] for name, about in descriptions.items()]
    return [Grid([say("head_key"), say("head_meaning")], rows, left=(0, 1))] if rows else []


def _properties(schema: dict, say: Words) -> Document:
    return _grid({name: about["description"] for name, about in schema.get("properties", {}).items()}, say)


def page(specification: dict, address: str, say: Words) -> str:
    """Return the description as a page that needs no script and nothing from the internet."""
    predict = specification["paths"]["/predict"]["post"]
    schemas = specification["components"]["schemas"]
    sent, received = (
        json.dumps(part["content"]["application/json"]["example"], ensure_ascii=False)
        for part in (predict["requestBody"], predict["responses"]["200"])
    )
    query = _grid({parameter["name"]: parameter["description"] for parameter in predict["parameters"]}, say)
    document = [
        specification["info"]["description"],
        Title(say("title_example")),
        shlex.join(["curl", f"{address}predict", "--json", sent]),
        say("example_gives", answer=received),
        Title(say("title_row")),
        schemas["Row"]["description"],
        *_properties(schemas["Row"], say),
        Title(say("title_answer")),
        *_properties(schemas["Answer"], say),
        *([Title(say("title_query")), *query] if query else []),
        Title(say("title_refusals")),
        f"422: {say('about_422')}",
        f"413: {say('about_413')}",
    ]
    return pages.render(document, specification["info"]["title"], say.lang)
