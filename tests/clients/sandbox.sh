#!/usr/bin/env bash
# sandbox.sh PYTHON ARGS...: run Python with loopback as its only network, an empty home and none of this shell's
# environment. It can read the system's programs, the repository and its own installation, and write only to /tmp.
set -euo pipefail
repository=$(cd "$(dirname "$0")/../.." && pwd)
python=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
shift
node=$(dirname "$(realpath "$(command -v node)")")
mapfile -t prefixes < <("$python" -c 'import sys; print(sys.prefix, sys.base_prefix, sep="\n")')

readable=()
for folder in /usr /bin /lib /lib64 /etc/alternatives "$node" "${prefixes[@]}" "$repository"; do
    readable+=(--ro-bind-try "$folder" "$folder")
done

exec bwrap --unshare-all --new-session --die-with-parent --clearenv \
    --dev /dev --proc /proc --tmpfs /tmp --dir /tmp/home "${readable[@]}" --chdir "$repository" \
    --setenv HOME /tmp/home --setenv LANG C.UTF-8 --setenv SHELL /bin/bash \
    --setenv PATH "$(dirname "$python"):$node:/usr/bin:/bin" \
    --setenv PYTHONPATH "$repository/src" --setenv PYTHONPYCACHEPREFIX /tmp/bytecode \
    --setenv HYPOTHESIS_STORAGE_DIRECTORY /tmp/hypothesis \
    --setenv PASSDOWN_CLIENTS "$repository/.clients/node_modules" \
    "$python" "$@"
