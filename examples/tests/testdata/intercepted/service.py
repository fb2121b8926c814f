"""Answers each request once it has fetched every URL in $CALLS, and a child process has fetched /ping of $SOCKET."""
import os
import socketserver
import subprocess
from http.server import BaseHTTPRequestHandler

import requests

client = requests.Session()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            subprocess.run('curl -sS --unix-socket "$SOCKET" http://localhost/ping', shell=True, check=True)
            for url in os.environ["CALLS"].split():
                client.get(url)
            self.send_response(200)
            self.end_headers()
        except (OSError, subprocess.CalledProcessError) as error:
            self.send_error(502, explain=str(error))


socketserver.ThreadingTCPServer.allow_reuse_address = True
socketserver.ThreadingTCPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
