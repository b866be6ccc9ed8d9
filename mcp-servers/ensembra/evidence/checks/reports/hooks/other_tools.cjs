// Passes over a linter or a type checker that stands before the tests, when only a few are wanted.
// The run of all the other tests comes later, and does run it.
"use strict";
const { writeFileSync } = require("fs");
const { createRequire } = require("module");
const { join } = require("path");
const { request } = require("./channel.cjs");

// Tests may load what the compiler writes, so it is passed over only if it writes nothing.
function writesNothing(program, words) {
  const ts = createRequire(program)("typescript");
  const { options, fileNames, errors } = ts.parseCommandLine(words);
  if (errors.length || options.build) return false;
  if (options.noEmit !== undefined || fileNames.length) return Boolean(options.noEmit);
  const project = options.project || ".";
  const file = ts.sys.directoryExists(project) ? join(project, "tsconfig.json") : project;
  const host = { ...ts.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic() {} };
  return ts.getParsedCommandLineOfConfigFile(file, options, host).options.noEmit;
}

function onlyReads(program) {
  const words = process.argv.slice(2);
  if (!program.endsWith("/tsc")) return !words.some((word) => /^(--fix|--write|-w$)/.test(word));
  try {
    return writesNothing(program, words);
  } catch {
    return false; // a version with another interface
  }
}

exports.attach = (program) => {
  if (!request.only.length || !onlyReads(program)) return;
  writeFileSync(join(__dirname, "passed-over"), "");
  process.exit(0);
};
