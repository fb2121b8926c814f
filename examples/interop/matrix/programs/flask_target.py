"""A Flask service that calls its dependency with requests. Each of gunicorn's workers has its own breaker and poller."""

import argparse
import contextlib
import os
import random
import threading
import time

import flask
import requests


def seconds(text):
    return float(text[:-2]) / 1000 if text.endswith("ms") else float(text.rstrip("s"))


parser = argparse.ArgumentParser(allow_abbrev=False)
for name in "listen", "dependency", "forward":
    parser.add_argument("-" + name)
for name in "timeout", "cooldown", "work", "poll":
    parser.add_argument("-" + name, type=seconds, default=0)
for name in "workers", "threshold", "probes":
    parser.add_argument("-" + name, type=int, default=0)
parser.add_argument("-cache", type=float, default=0)
parser.add_argument("-fallback", nargs="?", const=True, type=lambda text: text == "true")
flags = parser.parse_args(os.environ["TARGET_FLAGS"].split())


class BreakerOpen(Exception):
    pass


class Breaker:
    def __init__(self):
        self.lock = threading.Lock()
        self.failures = 0
        self.open_until = None
        self.probes = 0
        # Counts changes of state, so that a call from before one has no say after it.
        self.generation = 0

    def call(self, action):
        generation = self.admit()
        try:
            action()
        except requests.RequestException:
            self.record(generation, succeeded=False)
            raise
        self.record(generation, succeeded=True)

    def admit(self):
        with self.lock:
            if self.open_until is not None:
                if time.monotonic() < self.open_until or self.probes >= flags.probes:
                    raise BreakerOpen
                self.probes += 1
            return self.generation

    def record(self, generation, succeeded):
        with self.lock:
            if generation != self.generation:
                return
            self.failures = 0 if succeeded else self.failures + 1
            if 0 < flags.threshold <= self.failures:
                self.move(time.monotonic() + flags.cooldown)
            elif self.open_until is not None:
                self.move(None)

    def move(self, open_until):
        self.open_until = open_until
        self.probes = 0
        self.generation += 1


def get(path):
    requests.get(flags.dependency + path, timeout=flags.timeout or None).raise_for_status()


def poll_health():
    while True:
        time.sleep(flags.poll)
        with contextlib.suppress(requests.RequestException):
            get("/health")


if flags.poll:
    os.register_at_fork(after_in_child=lambda: threading.Thread(target=poll_health, daemon=True).start())

app = flask.Flask(__name__)
breaker = Breaker()


@app.get("/work")
def work():
    time.sleep(random.uniform(0, flags.work))
    try:
        if random.random() >= flags.cache:
            breaker.call(lambda: get("/work"))
    except (BreakerOpen, requests.RequestException):
        return ({"status": "queued"}, 200) if flags.fallback else ({"status": "failed"}, 502)
    return {"status": "done"}
