# llama.cpp's server from conda-forge. Its model is that of ollama.sh, which Ollama turns into a GGUF file.
micromamba create -q -y -p "$scratch/llama" -c conda-forge "llama.cpp=9222=cpu*"
export ENSEMBRA_TEST_LLAMA_SERVER=$scratch/llama/bin/llama-server
