#!/bin/sh
# Usage: system-packages.sh PACKAGE...
set -eu
# shellcheck source=containers/scripts/settings.sh
. "${0%/*}/settings.sh"

command -v apt-get >/dev/null || fail "the base has no apt-get; use one of the system in the lock"
apt_get() {
    # apt's own user cannot read a secret, and does not exist in a namespace with one user.
    DEBIAN_FRONTEND=noninteractive apt-get -qq -o APT::Sandbox::User=root -o Dpkg::Use-Pty=0 \
        ${SSL_CERT_FILE:+-o "Acquire::https::CAInfo=$SSL_CERT_FILE"} "$@"
}
# A vendor's base has sources that these packages do not need, so that alone is no failure.
cause="apt cannot install the packages that the image's definition lists"
apt_get update --error-on=any ||
    cause="apt cannot reach the base's package sources; check the network, http_proxy and the CAs"
apt_get install -y --no-install-recommends "$@" >/dev/null || fail "$cause"
apt_get clean
rm -rf /var/lib/apt/lists/*
