#!/bin/sh
PYTHONPATH="$PWD:$PWD/client/python" PYTHONDONTWRITEBYTECODE=1 exec /usr/bin/python3 "$@"
