#!/bin/sh
# Usage: install.sh framework FOLDER | install.sh glue FOLDER
# Installs FOLDER/framework.lock; or the rest of FOLDER/spack.lock, and readies the result.
set -eu
# shellcheck source=containers/scripts/settings.sh
. /opt/hpcml/settings.sh

supplied=/build/containers/supplied
export SPACK_SYSTEM_CONFIG_PATH=/build/containers/scripts/spack-config
export SPACK_USER_CONFIG_PATH=/build/user-config SPACK_USER_CACHE_PATH=/build/state
export SPACK_PYTHON=/usr/bin/python3 PATH="/build/spack/bin:$PATH" PYTHONUNBUFFERED=1

mkdir -p "$SPACK_USER_CONFIG_PATH"
if [ -d $supplied/mirror ]; then
    echo "mirrors: {supplied: {url: 'file://$supplied/mirror', binary: false}}" \
        >"$SPACK_USER_CONFIG_PATH/mirrors.yaml"
fi
# Spack goes by the times of files, and these may be older than its index of them.
rm -f /build/state/cache/*/hpcml*

if [ "$1" = framework ]; then
    environment=/build/framework
    spack env create --without-view --dir $environment "$2/framework.lock" >/dev/null
    for repo in /build/spack-repo/spack_repo/*/; do
        mkdir -p "${repo}packages"
        spack -e $environment repo add "$repo" >/dev/null
    done
else
    environment=$2
    mkdir -p /build/final
    cp "$environment/spack.lock" /build/final/  # now: Spack will write it again, in another layout
fi

install() {
    spack -e "$environment" install --only-concrete --fail-fast --no-cache "$@" ||
        fail "\`spack install\` failed; its reason is above"
}
if [ -e $supplied/stand-in ] && grep -q '"name":"compiler-wrapper"' "$environment/spack.lock"; then
    install --no-checksum compiler-wrapper
fi
install

if [ "$1" = glue ]; then
    spack -e "$environment" gc --yes-to-all >/dev/null
    spack -e "$environment" python /build/ci/hpcml/payloads/image_finish.py /build/final
fi
rm -rf /build/stage /build/sources
