// Passes over a linter or a type checker that stands before the tests, when only a few are wanted.
// The run of all the other tests comes later, and does run it.
"use strict";
const { execFileSync } = require("child_process");
const { writeFileSync } = require("fs");
const { join } = require("path");
const { request } = require("./channel.cjs");

// Tests may load what the compiler writes, so it is passed over only if it writes nothing.
function writesNothing(program, words) {
  const env = { ...process.env, NODE_OPTIONS: "" };
  const asking = [program, ...words, "--showConfig"];
  const shown = execFileSync(process.execPath, asking, { env, stdio: "pipe", maxBuffer: Infinity });
  return JSON.parse(shown).compilerOptions.noEmit;
}

function onlyReads(program) {
  const words = process.argv.slice(2);
  if (!program.endsWith("/tsc")) return !words.some((word) => /^(--fix|--write|-w$)/.test(word));
  try {
    return writesNothing(program, words);
  } catch {
    return false; // as with --build, which shows no settings
  }
}

exports.attach = (program) => {
  if (!request.only.length || !onlyReads(program)) return;
  writeFileSync(join(__dirname, "passed-over"), "");
  process.exit(0);
};
