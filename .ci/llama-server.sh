#!/bin/sh
# Print the path of a llama-server for the real-server test, installing conda-forge's build if there is none.
# Prints nothing where that is not possible, and the test then skips.
#     LLAMA_SERVER="$(.ci/llama-server.sh)" pytest tests/ask/test_real_servers.py
set -eu
command -v llama-server && exit
prefix="${XDG_CACHE_HOME:-$HOME/.cache}/causalorder/llama.cpp"
if [ ! -x "$prefix/bin/llama-server" ]; then
    command -v micromamba >/dev/null || exit 0
    micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "llama.cpp=*=cpu*" >&2
fi
echo "$prefix/bin/llama-server"
