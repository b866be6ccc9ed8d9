npm install --silent --prefix "$scratch/claude" @anthropic-ai/claude-code@2.1.358
export ENSEMBRA_TEST_CLAUDE=$scratch/claude/node_modules/.bin/claude
