# Runs a throw-away database of the kind $1 on 127.0.0.1, port $2, in the folder $3.
set -eu
case $1 in
  postgres) exec sh "$(dirname "$0")/../../postgres/postgres.sh" "$2" ;;
  redis) exec redis-server --bind 127.0.0.1 --port "$2" --save "" --dir "$3" ;;
  mysql)
    mkdir -p "$3/data/shop"
    PATH=$PATH:/usr/sbin exec mariadbd --no-defaults --user="$(id -un)" --datadir="$3/data" --socket=socket --skip-grant-tables \
      --bind-address=127.0.0.1 --port="$2" --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0
    ;;
esac
