# shellcheck shell=sh
# Sourced by each step that downloads. The secrets are there only while the step runs.

secrets=${HPCML_SECRETS:-/run/secrets}
if [ -s "$secrets/settings" ]; then
    # shellcheck source=/dev/null
    . "$secrets/settings"
fi
if [ -s "$secrets/ca" ]; then
    export SSL_CERT_FILE="$secrets/ca" GIT_SSL_CAINFO="$secrets/ca" CURL_CA_BUNDLE="$secrets/ca"
fi

# `hpcml image build` looks for this prefix.
fail() {
    printf 'hpcml-build: %s\n' "$1" >&2
    exit 1
}
