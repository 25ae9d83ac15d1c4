#!/usr/bin/env bash
# Runs this checkout's release tests against another commit's code. Needs `make lint` or `make test` first.
# Usage: scripts/test_release.sh COMMIT [pytest's arguments]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
commit=${1:?Give a commit, such as b1e1e7a.}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

git -C "$root" archive "$commit" | tar -x
rm -rf tests/release tests/stored
cp -R "$root/tests/release" "$root/tests/stored" tests

"$root/.venv/bin/python" -m venv .venv
.venv/bin/python -m pip install --quiet --no-deps .
# The checkout's libraries are found after the commit's own hubmt, so only those that it lacks are installed.
"$root/.venv/bin/python" -c 'import sys; print(*(p for p in sys.path if p.endswith("-packages")), sep="\n")' \
    >"$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/checkout.pth"
.venv/bin/python -m pip install --quiet '.[dev]'
.venv/bin/python -m pytest tests/release "${@:2}"
