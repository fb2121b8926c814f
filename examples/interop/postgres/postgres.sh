#!/bin/sh
# Runs a throw-away PostgreSQL on 127.0.0.1, port $1, with the user "app" and no password. It offers TLS, and asks
# any other user for a password. Further arguments go to the server.
set -eu

# PostgreSQL refuses to run as root, and "nobody" may not be allowed to open this file.
if [ "$(id -u)" = 0 ]; then
  exec setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups --pdeathsig=TERM \
    env TMPDIR=/tmp sh -c "$(cat "$0")" postgres.sh "$@"
fi

# Debian and Ubuntu keep the server off PATH.
for bin in /usr/lib/postgresql/*/bin; do PATH=$bin:$PATH; done

data=$(mktemp -d)
trap 'rm -rf "$data"' EXIT
cd "$data"
initdb --pgdata=db --username=app --auth=trust --no-locale --encoding=UTF8 --no-sync >/dev/null
printf 'host all,replication app samehost trust\nhost all all samehost md5\n' >db/pg_hba.conf
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost \
  -keyout db/server.key -out db/server.crt 2>/dev/null
postgres -D db -c ssl=on -h 127.0.0.1 -k '' -c fsync=off -c max_connections=200 -p "$@" &
trap 'kill -INT $!; wait' INT TERM
wait $!
