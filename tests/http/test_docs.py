import json
import re

from tests.service import sqlite_only


@sqlite_only
def test_the_docs_page_loads_everything_from_the_service(client):
    page = client.get("/docs").text
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(assets) >= 2
    assert "://" not in page
    assert all(client.get(asset).is_success for asset in assets)


@sqlite_only
def test_the_examples_of_the_docs_run_as_they_stand(italy, client):
    ran = set()
    for path, operations in client.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            needed = [p for p in operation.get("parameters", []) if p["required"]]
            values = {p["name"]: next(iter(p.get("examples", {})), None) for p in needed}
            bodies = operation.get("requestBody", {}).get("content", {})
            media_type, body = next(iter(bodies.items()), ("", {"example": ""}))
            if None in values.values() or "example" not in body or path == "/v1/stream":
                continue
            example = body["example"]
            answer = client.request(
                method,
                path.format(**values),
                content=example if isinstance(example, str) else json.dumps(example),
                headers={"Content-Type": media_type},
            )
            assert answer.is_success, f"{method} {path}: {answer.text}"
            ran.add(f"{method} {path}")
    assert ran >= {"post /v1/events", "post /v1/events/import", "delete /v1/events/{id}"}
