# Ollama from conda-forge, and a model that is enough to prove transport and schemas, but not judgement.
micromamba create -q -y -p "$scratch/ollama/env" -c conda-forge "ollama=0.24.0=cpu*"
"$ENSEMBRA_VENV/bin/python" -m venv "$scratch/ollama/venv"
"$scratch/ollama/venv/bin/pip" install -q huggingface_hub
"$scratch/ollama/venv/bin/python" - "$scratch/ollama/smol" <<'PYTHON'
import sys

from huggingface_hub import snapshot_download

snapshot_download(
    "HuggingFaceTB/SmolLM2-135M-Instruct", local_dir=sys.argv[1], allow_patterns=["*.json", "*.safetensors", "*.txt"]
)
PYTHON
export ENSEMBRA_TEST_OLLAMA=$scratch/ollama
