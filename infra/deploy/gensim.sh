#!/usr/bin/env bash
# Install gensim 4.4.0 with the given pip: `gensim.sh [PIP]`. It needs a C++ compiler.
#
# gensim has no wheel past Python 3.13, and the C in its source archive is too old to compile, so
# Cython writes that again. The archive lacks the source of one module, for edit distances, which
# neither nia nor Top2Vec uses: it is left out.
set -euo pipefail
pip=${1:-pip}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$pip" download --quiet --no-deps --no-binary gensim --dest "$work" gensim==4.4.0
tar -xzf "$work"/*.tar.gz -C "$work" --strip-components 1 --exclude '*.c' --exclude '*.cpp'
sed -i.old -e '/fastss/d' -e '/import Levenshtein/d' "$work/setup.py" "$work/gensim/similarities/__init__.py"
"$pip" install --quiet "$work"
