#!/bin/sh
# shellcheck source=/dev/null
. /opt/hpcml/activate.sh
exec "$@"
