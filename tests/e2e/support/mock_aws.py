"""Serves empty mock AWS accounts to the tests.

Importing moto takes seconds, so this process does it once and forks for each
connection to the port that it prints. The fork prints its cloud's URL on the
connection, answers each JSON line there with a boto3 call, and ends when the
connection closes. This process ends when its standard input closes.
"""

import importlib
import json
import logging
import select
import socketserver
import sys
import threading
from typing import Any

import boto3
import xmltodict
from botocore.exceptions import ClientError
from moto.moto_server.werkzeug_app import (
    DomainDispatcherApplication,
    create_backend_app,
)
from moto.s3.models import S3Backend
from moto.s3.responses import S3Response
from werkzeug.serving import make_server


def keep_empty_bucket_tags() -> None:
    """Moto parses an empty tag as None, then lists it with no value. S3 gives ""."""
    original = S3Backend.put_bucket_tagging

    def put(backend: S3Backend, bucket: str, tags: dict[str, str | None]) -> None:
        original(backend, bucket, {key: value or "" for key, value in tags.items()})

    S3Backend.put_bucket_tagging = put


def tag_buckets_at_creation() -> None:
    """Moto ignores the tags in a CreateBucket request, where aws 6 sends them."""
    original = S3Response._bucket_response_put

    def put(call: S3Response, request: Any, bucket: str, *rest: Any) -> Any:
        reply = original(call, request, bucket, *rest)
        if "<CreateBucketConfiguration" in str(call.body):
            document = xmltodict.parse(call.body, force_list=["Tag"])
            settings = document["CreateBucketConfiguration"] or {}
            listed = (settings.get("Tags") or {}).get("Tag", [])
            if tags := {tag["Key"]: tag.get("Value") for tag in listed}:
                call.backend.put_bucket_tagging(bucket, tags)
        return reply

    S3Response._bucket_response_put = put


class Cloud(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self) -> None:
        app = DomainDispatcherApplication(create_backend_app)
        server = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.port}"
        self.send(url)
        clients: dict[str, Any] = {}
        for line in self.rfile:
            service, operation, arguments = json.loads(line)
            if service not in clients:
                clients[service] = boto3.client(service, "us-east-1", endpoint_url=url)
            try:
                self.send({"Ok": getattr(clients[service], operation)(**arguments)})
            except ClientError as error:
                self.send({"Err": error.response["Error"]["Code"]})

    def send(self, value: object) -> None:
        self.wfile.write(json.dumps(value, default=str).encode() + b"\n")


def main() -> None:
    keep_empty_bucket_tags()
    tag_buckets_at_creation()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    for service in ("ec2", "iam", "s3", "sts"):
        importlib.import_module(f"moto.{service}.urls")
    server = socketserver.ForkingTCPServer(("127.0.0.1", 0), Cloud)
    print(server.server_address[1], flush=True)
    while sys.stdin not in select.select([sys.stdin, server], [], [])[0]:
        server.handle_request()
        server.collect_children()


if __name__ == "__main__":
    main()
