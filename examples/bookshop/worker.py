"""Sends the receipts that the shop has queued. One that cannot be sent is lost."""
import json
import os
import sys
import time

import redis
import requests

queue = redis.Redis.from_url(os.environ.get("REDIS_URL", "redis://localhost:6379"), socket_timeout=2)
mail = requests.Session()

while True:
    try:
        job = queue.blpop("receipts", timeout=1)
        if job:
            mail.post("https://api.mail.test/send", json=json.loads(job[1]), timeout=1).raise_for_status()
    except redis.RedisError:
        time.sleep(0.2)
    except requests.RequestException as error:
        print("no receipt was sent:", error, file=sys.stderr)
