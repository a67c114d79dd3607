#!/bin/sh
# The tests check docker-compose.yml with Docker Compose, which needs no Docker engine for that.
set -eu
prefix=.services/compose

if docker compose version >/dev/null 2>&1 || [ -x "$prefix/bin/docker-compose" ]; then
    exit 0
fi
if ! command -v micromamba >/dev/null; then
    echo "Docker Compose is missing. Install it, or install micromamba to have it fetched, and try again." >&2
    exit 1
fi
echo "Installing Docker Compose in $prefix" >&2
micromamba create --yes --quiet --prefix "$PWD/$prefix" --channel conda-forge "docker-compose>=2"
