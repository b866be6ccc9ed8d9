# Microsoft's SARIF validator, which comes with the OASIS schema.
npm install --silent --prefix "$scratch/sarif" @microsoft/sarif-multitool-linux@5.7.0
export ENSEMBRA_TEST_SARIF=$scratch/sarif/node_modules/@microsoft/sarif-multitool-linux
