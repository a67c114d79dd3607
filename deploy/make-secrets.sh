#!/bin/sh
# make-secrets.sh FOLDER: makes a random secret in each subfolder that has none yet.
# Under Compose each subfolder is a volume, mounted only where its secret is needed, by containers of several users.
set -eu
umask 022

for name in http redis grafana; do
    secret="$1/$name/secret"
    if [ ! -s "$secret" ]; then
        mkdir -p "$1/$name"
        od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >"$secret"
    fi
done
echo "requirepass $(cat "$1/redis/secret")" >"$1/redis/password.conf"
