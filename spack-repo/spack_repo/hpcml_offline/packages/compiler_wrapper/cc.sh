#!/bin/sh
# Runs the real C or C++ compiler with the target, search paths and run paths that Spack chose.
# It is enough for Python extensions; it does not handle Fortran or flags given in a spec.
set -fu

# Take the wrappers off PATH, or the compiler would find this script as its linker.
IFS=:
path=
for dir in $PATH; do
    case ":${SPACK_COMPILER_WRAPPER_PATH:-}:" in
        *":$dir:"*) ;;
        *) path=${path:+$path:}$dir ;;
    esac
done
PATH=$path

case ${0##*/} in
    cc | c89 | c99 | gcc | clang) compiler=$SPACK_CC target=${SPACK_TARGET_ARGS_CC:-} ;;
    c++ | g++ | clang++) compiler=$SPACK_CXX target=${SPACK_TARGET_ARGS_CXX:-} ;;
    *) exec "${0##*/}" "$@" ;;
esac

link=yes
for argument; do
    case $argument in
        --version | -dumpversion | -dumpfullversion | -print-*) exec "$compiler" "$@" ;;
        -c | -E | -S) link= ;;
    esac
done

for dir in ${SPACK_STORE_INCLUDE_DIRS:-} ${SPACK_INCLUDE_DIRS:-}; do
    set -- "$@" "-I$dir"
done
if [ -n "$link" ]; then
    for dir in ${SPACK_STORE_LINK_DIRS:-} ${SPACK_LINK_DIRS:-}; do
        set -- "$@" "-L$dir"
    done
    for dir in ${SPACK_STORE_RPATH_DIRS:-} ${SPACK_RPATH_DIRS:-} ${SPACK_COMPILER_IMPLICIT_RPATHS:-}; do
        set -- "$@" -Xlinker -rpath -Xlinker "$dir"
    done
    set -- "$@" ${SPACK_DTAGS_TO_ADD:+"-Wl,$SPACK_DTAGS_TO_ADD"}
fi

IFS=' '
# shellcheck disable=SC2086 # $target is a list of flags
exec "$compiler" $target "$@"
