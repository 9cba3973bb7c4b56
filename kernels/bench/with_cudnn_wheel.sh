#!/bin/sh
# Runs a command so that it compiles, links and runs against the cuDNN in python3's nvidia-cudnn wheel.
set -eu

if [ $# -eq 0 ]; then
    echo "usage: $0 COMMAND [ARGUMENT...]" >&2
    exit 2
fi
wheel=$(python3 -c 'import nvidia.cudnn; print(nvidia.cudnn.__path__[0])')

# The wheel has only a versioned library, which -lcudnn does not find.
links=$(mktemp -d)
trap 'rm -r "$links"' EXIT
ln -s "$wheel"/lib/libcudnn.so.* "$links/libcudnn.so"

export CPATH="$wheel/include${CPATH:+:$CPATH}"
export LIBRARY_PATH="$links${LIBRARY_PATH:+:$LIBRARY_PATH}"
export LD_LIBRARY_PATH="$wheel/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
"$@"
