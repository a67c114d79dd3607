"""An OAuth token endpoint, and AWS settings that keep the credential chain on this machine."""

import json
import os
import time
from base64 import b64decode, urlsafe_b64encode
from urllib.parse import parse_qs, unquote_plus

from tests.support.http_stub import HttpStub

CLIENT_ID, CLIENT_SECRET = "worker", "s3cret+with/signs"
AWS_ENV = {
    "AWS_ACCESS_KEY_ID": "AKIDMADEUP",
    "AWS_SECRET_ACCESS_KEY": "made-up",
    "AWS_SESSION_TOKEN": "",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_REGION": "eu-west-1",
}


class TokenEndpoint(HttpStub):
    def __init__(self, certificate=None):
        super().__init__(self._grant, certificate)
        self.seconds, self.is_down, self.issued = 600, False, []
        self.unquote = unquote_plus

    def _grant(self, request, body):
        if self.is_down:
            return 503, b"down"
        login = b64decode(request.headers["Authorization"].removeprefix("Basic ")).decode().split(":")
        form = parse_qs(body.decode())
        if [*map(self.unquote, login)] != [CLIENT_ID, CLIENT_SECRET] or form["grant_type"] != ["client_credentials"]:
            return 401, {"error": "invalid_client", "error_description": f"not {login}"}
        claims = {"sub": CLIENT_ID, "exp": time.time() + self.seconds, "scope": form.get("scope", [])}
        parts = (urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=") for part in ({"alg": "none"}, claims))
        self.issued.append(b".".join([*parts, b""]).decode())
        return 200, {"access_token": self.issued[-1], "token_type": "Bearer", "expires_in": self.seconds}
