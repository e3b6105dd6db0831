#!/bin/sh
# Usage: get-spack.sh SPACK_URL COMMIT PACKAGES_URL COMMIT
set -eu
# shellcheck source=containers/scripts/settings.sh
. /opt/hpcml/settings.sh

get() {
    mkdir -p "/build/$1"
    if [ -f "/build/containers/supplied/$1.tar.gz" ]; then
        tar -C "/build/$1" -xzf "/build/containers/supplied/$1.tar.gz" --no-same-owner
    else
        git -C "/build/$1" init --quiet
        git -C "/build/$1" fetch --quiet --depth=1 -- "$2" "$3" ||
            fail "cannot fetch $2; \`hpcml image build\` supplies the copy in its cache folder"
        git -C "/build/$1" checkout --quiet "$3"
    fi
}
get spack "$1" "$2"
get spack-packages "$3" "$4"
