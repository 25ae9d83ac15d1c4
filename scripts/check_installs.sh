#!/usr/bin/env bash
# Tries the project in a fresh environment, outside the checkout. Needs `make lint` or `make test` first.
#   1. With only torch and transformers, newest then oldest, AutoModel translates as `hubmt translate` does:
#      the embedded Transformer, and an RNN with the word tokenizer.
#   2. The wheel, and an install from the git URL (the last commit), each translate and train.
# Usage: scripts/check_installs.sh [FILE of English sentences]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
sentences=$(realpath "${1:-$root/examples/cooking/test.en}")
oldest=$(sed -n 's/.*"transformers>=\([0-9.]*\),.*/\1/p' "$root/pyproject.toml")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export HF_HOME="$work/cache" HF_HUB_OFFLINE=1

pip_install() { fresh/bin/python -m pip install --quiet "$@"; }

check_automodel() {
    fresh/bin/python "$root/scripts/translate_without_hubmt.py" saved <"$sentences" | diff expected -
    head -20 "$sentences" | fresh/bin/python "$root/scripts/translate_without_hubmt.py" rnn | diff expected-rnn -
    echo "AutoModel agrees on $(wc -l <expected) lines: $(fresh/bin/python -m pip freeze | grep ^transformers)"
}

check_commands() {
    fresh/bin/hubmt translate "$sentences" | diff expected -
    fresh/bin/hubmt train --train "$root/examples/cooking/train" --source-lang en --target-lang de \
        --recipe multi30k-attention --output-dir "run-$1" --max-steps 3
    echo "Chop the onions." | fresh/bin/hubmt translate --model "run-$1" --beams 1 >/dev/null
    echo "The $1 install translates and trains."
}

"$root/.venv/bin/hubmt" translate "$sentences" >expected
"$root/.venv/bin/python" -c '
import sys, hubmt
translator = hubmt.load()
translator.model.save_pretrained("saved")
translator.tokenizer.save_pretrained("saved")
settings = {"architecture": "rnn", "tokenizer": "words", "width": 64, "max_output_tokens": 20}
hubmt.train(train=sys.argv[1], source_lang="en", target_lang="de", output_dir="rnn", settings=settings, max_steps=60)
' "$root/examples/cooking/train"
head -20 "$sentences" | "$root/.venv/bin/hubmt" translate --model rnn >expected-rnn

python3 -m venv fresh
pip_install "torch==$(sed -n 's/^TORCH := //p' "$root/Makefile")"
pip_install "transformers<6"
check_automodel
pip_install "transformers==$oldest"
check_automodel

git clone --quiet "$root" source
fresh/bin/python -m pip wheel --quiet --no-deps --wheel-dir wheels ./source
rm -rf source
pip_install wheels/hubmt-*.whl
check_commands wheel
pip_install --force-reinstall --no-deps "git+file://$root"
check_commands git
