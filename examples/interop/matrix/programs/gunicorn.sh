# Runs flask_target.py under gunicorn, with the Go target's flags.
set -e
export TARGET_FLAGS="$*" PYTHONDONTWRITEBYTECODE=1
workers=1
while [ $# -gt 0 ]; do
  case $1 in
    -listen) listen=$2 ;;
    -workers) workers=$2 ;;
  esac
  shift
done
# Without keep-alive, as behind nginx, requests spread over the workers.
exec gunicorn --chdir "$(dirname "$0")" --bind "$listen" --workers "$workers" --threads 16 --keep-alive 0 --preload flask_target:app
