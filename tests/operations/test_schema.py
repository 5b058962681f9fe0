import subprocess
import sys
from pathlib import Path

import pytest

from tests.operations.servers import replicas
from tests.service import KEY

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]


@pytest.mark.slow
def test_generated_requests_get_no_5xx_and_no_answer_outside_the_schema(italy, settings, tmp_path):
    with replicas(settings, offline=True) as [client]:  # some routes take URLs
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run"),
            str(client.base_url.join("/openapi.json")),
            *("--header", f"Authorization: Bearer {KEY}"),
            *("--checks", ",".join(CHECKS)),
            *("--phases", "examples,coverage,fuzzing"),
            *("--max-examples", "15", "--seed", "1", "--suppress-health-check", "all"),
            *("--warnings", "off"),
            *("--request-timeout", "120", "--max-redirects", "0"),
            *("--exclude-path", "/v1/stream"),  # its answer never ends
            *("--exclude-operation-id", "remove_region"),  # the rest would have nothing to answer
        ]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
