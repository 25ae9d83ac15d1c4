#!/usr/bin/env bash
# Tries the project in a fresh environment, outside the checkout. Needs `make lint` or `make test` first.
#   1. With only torch and transformers, AutoModel translates as it does beside hubmt: the embedded
#      Transformer, and an RNN with the word tokenizer.
#   2. A pushed Space starts and translates from its own requirements.txt.
#   3. On the newest transformers and the oldest, the pipeline translates as `hubmt translate --engine torch` does.
#   4. The wheel, and an install from the git URL (the last commit), each translate and train.
# FRESH may name an environment that has only torch and transformers so far.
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

# Usage: check_model auto|pipeline
check_model() {
    fresh/bin/python "$root/scripts/translate_without_hubmt.py" saved "$1" <"$sentences" | diff "saved.$1" -
    echo "$1 agrees on $(wc -l <"saved.$1") lines: $(fresh/bin/python -m pip freeze | grep ^transformers)"
}

check_rnn() { head -20 "$sentences" | fresh/bin/python "$root/scripts/translate_without_hubmt.py" rnn auto | diff rnn.auto -; }

check_commands() {
    fresh/bin/hubmt translate "$sentences" | diff saved.default -
    fresh/bin/hubmt train --train "$root/examples/cooking/train" --source-lang en --target-lang de \
        --recipe multi30k-attention --output-dir "run-$1" --max-steps 3
    echo "Chop the onions." | fresh/bin/hubmt translate --model "run-$1" --beams 1 >/dev/null
    echo "The $1 install translates and trains."
}

"$root/.venv/bin/python" - "$root/examples/cooking/train" "$sentences" <<'PYTHON'
import sys, hubmt
from pathlib import Path

settings = {"architecture": "rnn", "tokenizer": "words", "width": 64, "max_output_tokens": 20}
hubmt.train(train=sys.argv[1], source_lang="en", target_lang="de", output_dir="rnn", settings=settings, max_steps=60)
hubmt.load().model.save_pretrained("saved")
lines = Path(sys.argv[2]).read_text().splitlines()
Path("saved.pipeline").write_text("\n".join(hubmt.load(engine="torch").translate(lines)) + "\n")
Path("saved.default").write_text("\n".join(hubmt.load().translate(lines)) + "\n")
for name, some in (("saved", lines), ("rnn", lines[:20])):
    one = hubmt.load(name)
    ids = one.model.generate(**one.tokenizer(some, return_tensors="pt", padding=True), num_beams=5)
    Path(f"{name}.auto").write_text("\n".join(one.tokenizer.batch_decode(ids, skip_special_tokens=True)) + "\n")
PYTHON

if [ -n "${FRESH:-}" ]; then ln -s "$FRESH" fresh; else python3 -m venv fresh; fi
pip_install "torch==$(sed -n 's/^TORCH := //p' "$root/Makefile")"
pip_install "transformers<6"
check_model auto
check_rnn
(cd "$root" && SPACE_PYTHON="$work/fresh/bin/python" .venv/bin/python -m pytest --quiet tests/demo -k pushed_space)
check_model pipeline
pip_install "transformers==$oldest"
check_model auto
check_model pipeline
check_rnn

git clone --quiet "$root" source
fresh/bin/python -m pip wheel --quiet --no-deps --wheel-dir wheels ./source
rm -rf source
pip_install wheels/hubmt-*.whl
check_commands wheel
pip_install --force-reinstall --no-deps "git+file://$root"
check_commands git
