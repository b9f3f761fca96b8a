#!/usr/bin/env bash
# Stands in for ./run while the README's commands are tested. $REAL_RUN is the real one.
set -euo pipefail

case ${1:-} in
  test) ;;
  serve)
    # As in another terminal, where the reader would stop the last server first.
    if [[ -e $SERVER_FILES/pid ]]; then
      kill "$(<"$SERVER_FILES/pid")"
      flock "$SERVER_FILES/lock" true
    fi
    : >"$SERVER_FILES/log"
    flock --no-fork "$SERVER_FILES/lock" "$REAL_RUN" "$@" </dev/null >>"$SERVER_FILES/log" 2>&1 &
    echo $! >"$SERVER_FILES/pid"
    until grep -q '"event":"ready"' "$SERVER_FILES/log"; do
      kill -0 $! || { cat "$SERVER_FILES/log" >&2 && exit 1; }
      sleep 0.1
    done
    ;;
  *) exec "$REAL_RUN" "$@" ;;
esac
