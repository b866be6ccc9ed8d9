# GitHub's own Markdown parser, and the one that most editors preview with.
"$ENSEMBRA_VENV/bin/pip" install -q --target "$scratch/markdown" cmarkgfm markdown-it-py
export ENSEMBRA_TEST_MARKDOWN=$scratch/markdown
