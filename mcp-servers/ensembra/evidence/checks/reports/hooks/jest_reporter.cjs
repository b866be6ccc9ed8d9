// Adds a reporter to those that Jest has read from its options, and narrows its files.
"use strict";
const Module = require("module");
const channel = require("./channel.cjs");

class Reporter {
  onRunStart() {
    channel.end(false);
  }

  onTestResult(test, file) {
    for (const result of file.testResults) {
      const outcome = ["passed", "failed"].includes(result.status) ? result.status : "skipped";
      const titles = [...result.ancestorTitles, result.title];
      channel.add(test.path, titles, outcome, result.failureMessages.join("\n"));
    }
    if (file.testExecError) {
      const message = file.testExecError.message || file.failureMessage;
      channel.add(test.path, [], "failed", { message, stack: file.failureMessage });
    }
  }

  onRunComplete(contexts, all) {
    const ran = all.numPassedTestSuites + all.numFailedTestSuites + all.numPendingTestSuites;
    channel.end(ran >= all.numTotalTestSuites);
  }
}

function narrowed(project) {
  const { only } = channel.request;
  const oneOf = (paths) => paths.map((path) => path.replace(/[^\w/ -]/g, escaped)).join("|");
  const escaped = (character) => (character < "\x80" ? `\\${character}` : character);
  const ignored = [...project.testPathIgnorePatterns];
  if (only.length) ignored.push(`^(?!(?:${oneOf(only)})$)`);
  return Object.freeze({ ...project, testPathIgnorePatterns: ignored });
}

function withReporter(read) {
  const options = { ...read.globalConfig };
  options.reporters = [...(options.reporters || [["default", {}]]), [__filename, {}]];
  // A part of the tests would miss the threshold.
  const hasThreshold = options.collectCoverage && options.coverageThreshold;
  const isNarrowed = channel.request.narrows && !hasThreshold;
  if (isNarrowed) options.passWithNoTests = true;
  channel.hide();
  channel.begin("jest", isNarrowed);
  channel.end(true); // Jest calls no reporter if it finds no test
  const configs = isNarrowed ? read.configs.map(narrowed) : read.configs;
  return { ...read, configs, globalConfig: Object.freeze(options) };
}

Reporter.attach = () => {
  const load = Module._load;
  Module._load = function (name, parent) {
    const loaded = load.apply(this, arguments);
    const isForCore = name === "jest-config" && /@jest[\\/]core[\\/]/.test(parent.filename);
    if (!isForCore) return loaded;
    const readConfigs = async (...args) => withReporter(await loaded.readConfigs(...args));
    return { ...loaded, readConfigs };
  };
};

module.exports = Reporter;
