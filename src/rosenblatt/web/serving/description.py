"""The service's OpenAPI description of the model that it now serves, and the /docs page made from that."""

import json
import shlex

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from rosenblatt import __version__, limits
from rosenblatt.display import pages
from rosenblatt.display.document import Document, Grid, Title
from rosenblatt.web.serving.answering import Answer, JsonSchema
from rosenblatt.web.serving.watched_model import LoadedModel
from rosenblatt.wording.words import Words

_JSON_TYPES = {str: "string", float: "number", int: "number", bool: "boolean", list: "array"}


def _answer_schema(example: Answer, task: str, say: Words) -> JsonSchema:
    """Return the JSON Schema of one answer, with its keys and types taken from an ``example`` answer."""
    if task == "tags":  # which keys there are depends on the row
        types = dict.fromkeys(("sentences", "entities", "tokens", "tags", "confidence"), "array")
    else:
        types = {name: _JSON_TYPES[type(value)] for name, value in example.items()}
        types["explanation"] = "string"
    properties = {name: {"type": kind, "description": say(f"answer_{name}")} for name, kind in types.items()}
    return {"type": "object", "properties": properties}


def _list_content(schema_name: str, example: object) -> dict:
    """Return OpenAPI's ``content`` for a JSON list of items of a named schema, given one example item."""
    schema = {"type": "array", "items": {"$ref": f"#/components/schemas/{schema_name}"}}
    return {"application/json": {"schema": schema, "example": [example]}}


def openapi(service: FastAPI, name: str, loaded: LoadedModel, say: Words) -> dict:
    """Return the service's OpenAPI specification, titled ``name``, with the loaded model's own columns."""
    answerer = loaded.answerer
    about = say("about_service", rows=limits.REQUEST_ROWS, megabytes=limits.REQUEST_BYTES // 2**20)
    specification = get_openapi(title=name, version=__version__, description=about, routes=service.routes)
    schemas = specification["components"]["schemas"]
    schemas["Row"] = answerer.row_schema(say)
    schemas["Answer"] = _answer_schema(loaded.example_answer, answerer.task, say)
    predict = specification["paths"]["/predict"]["post"]
    predict["requestBody"] = {"required": True, "content": _list_content("Row", answerer.example())}
    responses = predict["responses"]
    responses["200"]["content"] = _list_content("Answer", loaded.example_answer)
    responses["422"]["description"] = say("about_422")
    responses["413"] = {**responses["422"], "description": say("about_413")}
    if answerer.task == "tags":
        predict["parameters"] = []
    return specification


def _key_table(descriptions: dict[str, str], say: Words) -> Document:
    """Return a table of keys and their meanings, or an empty document if there are no keys."""
    if not descriptions:
        return []
    rows = [[key, meaning] for key, meaning in descriptions.items()]
    return [Grid([say("head_key"), say("head_meaning")], rows, left=(0, 1))]


def _property_table(schema: dict, say: Words) -> Document:
    """Return a table of a JSON Schema's properties and their descriptions, if it has any."""
    properties = schema.get("properties", {})
    return _key_table({key: details["description"] for key, details in properties.items()}, say)


def _example_json(body: dict) -> str:
    """Return the example of an OpenAPI request body or response, as JSON text."""
    return json.dumps(body["content"]["application/json"]["example"], ensure_ascii=False)


def page(specification: dict, address: str, say: Words) -> str:
    """Return an OpenAPI specification as an HTML page that needs no script and nothing from the internet.

    ``address`` is the service's base URL, for the example of a ``curl`` command.
    """
    predict = specification["paths"]["/predict"]["post"]
    schemas = specification["components"]["schemas"]
    document = [
        specification["info"]["description"],
        Title(say("title_example")),
        shlex.join(["curl", f"{address}predict", "--json", _example_json(predict["requestBody"])]),
        say("example_gives", answer=_example_json(predict["responses"]["200"])),
        Title(say("title_row")),
        schemas["Row"]["description"],
        *_property_table(schemas["Row"], say),
        Title(say("title_answer")),
        *_property_table(schemas["Answer"], say),
    ]
    options = {parameter["name"]: parameter["description"] for parameter in predict["parameters"]}
    if options:
        document += [Title(say("title_query")), *_key_table(options, say)]
    document += [Title(say("title_refusals")), f"422: {say('about_422')}", f"413: {say('about_413')}"]
    return pages.render(document, specification["info"]["title"], say.lang)
