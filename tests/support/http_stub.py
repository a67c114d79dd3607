"""A small HTTP server on loopback, in a thread of the test."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from scripts.servers import HOST


class HttpStub:
    """`reply(request, body)` gives a status, a body (bytes, or data for JSON), and any headers as pairs."""

    def __init__(self, reply, certificate=None, client_ca=None):
        self.reply, self.paths = reply, []
        stub = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                stub.paths.append(self.path)
                status, body, *headers = stub.reply(self, self.rfile.read(int(self.headers["Content-Length"] or 0)))
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

            do_GET = do_POST = answer

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((HOST, 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            if client_ca:
                context.load_verify_locations(client_ca)
                context.verify_mode = ssl.CERT_REQUIRED
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://{HOST}:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
