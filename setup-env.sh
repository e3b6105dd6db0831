# shellcheck shell=bash
# Source this file to get the pinned `spack`, with hpcml's environments known to it by name:
#
#     . ./setup-env.sh && spack env activate lumi-jax
#
# It works in bash and zsh from any folder, and in other POSIX shells from this one.

if [ -n "${BASH_VERSION:-}" ]; then
    _hpcml_file=${BASH_SOURCE:-}
    if [ "$_hpcml_file" = "$0" ]; then
        echo "hpcml: source this file, do not run it: . $0" >&2
        exit 2
    fi
elif [ -n "${ZSH_VERSION:-}" ]; then
    eval '_hpcml_file=${(%):-%x}'
else
    _hpcml_file=./setup-env.sh
fi

if _hpcml_exports=$("$(dirname "$(readlink -f "$_hpcml_file")")/hpcml" shell-env); then
    eval "$_hpcml_exports"
    unset _hpcml_file _hpcml_exports
    # shellcheck disable=SC1091
    . "$SPACK_ROOT/share/spack/setup-env.sh"
else
    unset _hpcml_file _hpcml_exports
    return 2
fi
