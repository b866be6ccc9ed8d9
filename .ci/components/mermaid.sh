# Mermaid's own parser, for the handover's diagram. Tests have no node on their PATH, so it is linked here.
npm install --silent --prefix "$scratch/mermaid" mermaid@11 jsdom
ln -s "$(command -v node)" "$scratch/mermaid/node"
export ENSEMBRA_TEST_MERMAID=$scratch/mermaid
