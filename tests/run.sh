#!/bin/sh
# Sets up a virtual environment and a browser if they are missing, then runs the tests.
set -eu
cd "$(dirname "$0")/.."
venv="${KSEG_VENV:-.venv}"
[ -d "$venv" ] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --editable ".[dev]"

if ! command -v chromium >/dev/null && ! command -v google-chrome >/dev/null; then
    if [ "$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then
        apt-get update -qq
        apt-get install -y -qq chromium
    else
        "$venv/bin/playwright" install --with-deps chromium
    fi
fi
exec "$venv/bin/pytest" -q -n 2 "$@"
