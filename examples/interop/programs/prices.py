"""A Flask service on requests and urllib3's Retry. Each worker has a cache and a breaker of its own."""
import itertools
import os
import time

import flask
import requests
from urllib3.util import Retry

app = flask.Flask(__name__)
session = requests.Session()
session.trust_env = False
retry = Retry(total=int(os.environ["ATTEMPTS"]) - 1, connect=0, read=0, status_forcelist=[503], respect_retry_after_header=False)
session.mount("http://", requests.adapters.HTTPAdapter(max_retries=retry))

visits = itertools.count()
cached, failures, open_until = None, 0, 0.0


@app.get("/price")
def price():
    global cached, failures, open_until
    # A real cache's hits depend on the keys that users ask for. Here it is every third request.
    if cached and next(visits) % 3 == 0:
        return cached
    if time.monotonic() < open_until:
        return fallback()
    try:
        answer = session.get(os.environ["PRICES_URL"] + "/price", timeout=float(os.environ["TIMEOUT_SECONDS"]))
        if 400 <= answer.status_code < 500:
            return fallback()
        answer.raise_for_status()
        cached, failures = answer.json(), 0
        return cached
    except requests.RequestException:
        failures += 1
        if failures >= int(os.environ["BREAKER_THRESHOLD"]):
            open_until = time.monotonic() + float(os.environ["COOLDOWN_SECONDS"])
        return fallback()


def fallback():
    return {"price": "on request"}, int(os.environ["FALLBACK_STATUS"])
