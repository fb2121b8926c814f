"""A shop as many are written. It knows nothing of chaos, and it has the usual weaknesses."""
import json
import os
import secrets

import psycopg2
import redis
import requests
from flask import Flask, abort, jsonify, make_response, request

app = Flask(__name__)
cache = redis.Redis.from_url(os.environ.get("REDIS_URL", "redis://localhost:6379"), socket_timeout=0.5)
payments = requests.Session()
# The tests lengthen this, to see that the gate notices.
PAYMENT_TIMEOUT = float(os.environ.get("PAYMENT_TIMEOUT", "0.5"))


def query(statement, *values):
    connection = psycopg2.connect(os.environ.get("DATABASE_URL", "postgres://localhost/postgres"))
    try:
        with connection, connection.cursor() as cursor:
            cursor.execute(statement, values)
            return cursor.description and cursor.fetchone()
    finally:
        connection.close()


query("CREATE TABLE IF NOT EXISTS book_orders (id serial PRIMARY KEY, customer text, isbn text)")


@app.post("/login")
def login():
    if not secrets.compare_digest(request.form["password"], os.environ["PASSWORD"]):
        abort(401)
    session = secrets.token_hex(16)
    cache.setex(f"session:{session}", 3600, request.form["user"])
    response = make_response("Welcome")
    response.set_cookie("session", session, httponly=True)
    return response


@app.post("/checkout")
def checkout():
    customer = cache.get(f"session:{request.cookies.get('session')}") or abort(401)
    isbn = request.json["isbn"]
    payment = payments.post("https://api.pay.test/charges", json={"isbn": isbn}, timeout=PAYMENT_TIMEOUT)
    payment.raise_for_status()
    (order,) = query("INSERT INTO book_orders (customer, isbn) VALUES (%s, %s) RETURNING id", customer.decode(), isbn)
    cache.rpush("receipts", json.dumps({"order": order}))
    return jsonify(order=order), 201
