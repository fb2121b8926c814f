"""Runs the commands of console_test.go with psycopg2."""
import sys
import threading

import psycopg2


def query(sql, *values):
    with conn.cursor() as cursor:
        cursor.execute(sql.replace("?", "%s"), values or None)
        return ";".join(",".join(map(str, row)) for row in cursor) if cursor.description else ""


conn = url = None
for line in sys.stdin:
    command, *args = line.rstrip("\n").split("\t")
    try:
        rows = ""
        if command == "impatient":
            threading.Timer(1, conn.cancel).start()
        if command in ("query", "impatient"):
            rows = query(*args)
        else:
            if conn:
                conn.close()
            if command != "close":
                url = args[0] if args else url
                conn = psycopg2.connect(url)
                conn.autocommit = True  # the tests send their own BEGIN
        print("ok", rows, flush=True)
    except psycopg2.Error as e:
        print("error", type(e).__name__, e.pgcode, str(e).splitlines()[0], flush=True)
