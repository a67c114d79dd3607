#!/bin/sh
# require.sh PROGRAM DEBIAN_PACKAGE: installs a missing program where that needs no password, and otherwise names it.
set -eu
program=$1
package=$2

command -v "$program" >/dev/null && exit 0

if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    echo "Installing $package" >&2
    export DEBIAN_FRONTEND=noninteractive
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends "$package" >/dev/null
else
    echo "$program is not on PATH. Install it (on Debian or Ubuntu: sudo apt-get install $package) and try again." >&2
    exit 1
fi
