#!/bin/sh
# Install conda-forge's llama-server and Ollama for the real-server tests, and print the folder that holds them.
# Prints nothing without micromamba, and those tests then skip.
#     PATH="$PATH:$(.ci/servers.sh)" pytest tests/ask/test_real_servers.py
set -eu
command -v micromamba >/dev/null || exit 0
root="${XDG_CACHE_HOME:-$HOME/.cache}/causalorder/servers"
mkdir -p "$root/bin"

install() {  # each in a prefix of its own, since both bring ggml
    if [ ! -x "$root/bin/$2" ]; then
        micromamba create --quiet --yes --prefix "$root/$1" --override-channels -c conda-forge "$1=*=cpu*" >&2
        ln -sf "$root/$1/bin/$2" "$root/bin/$2"
    fi
}
install llama.cpp llama-server
install ollama ollama
echo "$root/bin"
