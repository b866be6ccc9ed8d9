# The real Codex, Gemini CLI, OpenCode and Copilot CLI, which the tests run against a loopback service.
npm install --silent --ignore-scripts --prefix "$scratch/clis" \
  @openai/codex@0.177.4 @google/gemini-cli@0.72.0 opencode-ai@1.19.5 @github/copilot@1.0.102
export ENSEMBRA_TEST_CODEX=$scratch/clis/node_modules/.bin/codex
export ENSEMBRA_TEST_GEMINI=$scratch/clis/node_modules/.bin/gemini
export ENSEMBRA_TEST_COPILOT=$scratch/clis/node_modules/.bin/copilot
ENSEMBRA_TEST_OPENCODE=$(ls "$scratch"/clis/node_modules/opencode-linux-*/bin/opencode | sed -n 1p)
ENSEMBRA_TEST_NODE_FOLDER=$(dirname "$(command -v node)")
export ENSEMBRA_TEST_OPENCODE ENSEMBRA_TEST_NODE_FOLDER
