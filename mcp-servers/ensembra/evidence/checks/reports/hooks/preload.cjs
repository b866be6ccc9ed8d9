// Starts with each Node of a check, and attaches a reporter if the program is a test runner.
"use strict";
const { realpathSync } = require("fs");
const { join } = require("path");

function program() {
  try {
    return realpathSync(process.argv[1]).replace(/\\/g, "/");
  } catch {
    return ""; // the code came by `-e` or on standard input
  }
}

function reporter() {
  const path = program();
  if (process.env.NODE_TEST_CONTEXT) return "node_reporter.cjs";
  if (/\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(path)) return "vitest_reporter.cjs";
  if (/\/mocha\/(bin\/_?mocha(\.c?js)?|lib\/cli\/cli\.c?js)$/.test(path)) return "mocha_reporter.cjs";
  if (/\/(react-scripts|react-app-rewired|craco)\/(dist\/)?scripts\/test\.js$/.test(path)) {
    process.env.CI = process.env.CI || "true"; // these watch for good without it
    return "jest_reporter.cjs";
  }
  if (/\/(typescript\/bin\/tsc|eslint\/bin\/eslint\.js|prettier\/bin\/prettier\.cjs|xo\/(dist\/)?cli\.js)$/.test(path)) {
    return "other_tools.cjs";
  }
  return /\/jest(-cli)?\/bin\/jest\.js$/.test(path) ? "jest_reporter.cjs" : "";
}

const name = reporter();
if (name && require("worker_threads").isMainThread) require(join(__dirname, name)).attach(program());
