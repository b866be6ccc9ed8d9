// Adds a reporter to Vitest's, and narrows its files.
"use strict";
const { createRequire } = require("module");
const { realpathSync } = require("fs");
const { pathToFileURL } = require("url");
const channel = require("./channel.cjs");

const ON_THE_CONSOLE = ["default", "basic", "verbose", "dot", "tree", "agent", "minimal"];
const RUN_NO_TESTS = ["bench", "list", "init", "--version", "-v", "--help", "-h"];
let hidesConfigured = false;

class Reporter {
  async onInit(vitest) {
    this.vitest = vitest;
    this.reported = new Set();
    const coverage = vitest.config.coverage || {};
    // A part of the tests would miss the threshold.
    const isNarrowed = channel.request.narrows && !(coverage.enabled && coverage.thresholds);
    if (isNarrowed) narrow(vitest);
    channel.begin("vitest", isNarrowed);
    if (hidesConfigured) await restoreConfigured(vitest);
  }

  onTestModuleEnd(module) {
    this.addFile(module.task);
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  // Before version 3, this is all that is called.
  onFinished(files = [], errors = []) {
    if (this.hasEnded) return;
    this.hasEnded = true;
    files.forEach((file) => this.addFile(file));
    for (const error of errors) {
      channel.add(error.VITEST_TEST_PATH, ["unhandled error"], "failed", error);
    }
    channel.end(!(this.vitest.config.bail && this.hasFailed));
  }

  addFile(file) {
    if (this.reported.has(file.id)) return;
    this.reported.add(file.id);
    this.addTask(file.filepath, file, file.projectName ? [`[${file.projectName}]`] : []);
  }

  addTask(path, task, titles) {
    const { state, errors = [] } = task.result || {};
    this.hasFailed = this.hasFailed || state === "fail";
    if (!task.tasks) {
      channel.add(path, titles, { pass: "passed", fail: "failed" }[state] || "skipped", errors[0]);
      return;
    }
    if (errors.length) channel.add(path, task.filepath ? [] : titles, "failed", errors[0]);
    for (const child of task.tasks) this.addTask(path, child, [...titles, child.name]);
  }
}

function narrow(vitest) {
  vitest.config.passWithNoTests = true;
  // Before version 3, the projects are made after the reporters.
  const method = vitest.specifications ? "globTestSpecifications" : "globTestFiles";
  const finder = vitest.specifications || vitest;
  const find = finder[method].bind(finder);
  finder[method] = async (...args) => {
    const all = await find(...args);
    const wanted = all.filter((found) => channel.wantsFile(found.moduleId || found[1]));
    if (!wanted.length) channel.end(true); // older versions then call no reporter
    return wanted;
  };
}

// A reporter on the command line replaces those of the configuration, so they are made here.
async function restoreConfigured(vitest) {
  const configured = (vitest.vite || vitest.server).config.test.reporters || [];
  for (const entry of [].concat(configured)) {
    const [name, options] = [].concat(entry);
    if (ON_THE_CONSOLE.includes(name)) continue;
    const reporter = typeof name === "string" ? new (await classOf(name, vitest))(options || {}) : name;
    vitest.reporters.push(reporter);
    if (reporter.onInit) await reporter.onInit(vitest);
  }
}

async function classOf(name, vitest) {
  const { resolve } = createRequire(realpathSync(process.argv[1]));
  for (const module of ["vitest/node", "vitest/reporters"]) {
    const { ReportersMap } = await import(pathToFileURL(resolve(module)));
    if (ReportersMap && ReportersMap[name]) return ReportersMap[name];
    if (ReportersMap) break;
  }
  const id = name === "html" ? "@vitest/ui/reporter" : name;
  return (await (vitest.import ? vitest.import(id) : vitest.runner.executeId(id))).default;
}

exports.attach = () => {
  const words = process.argv.slice(2);
  if (words.some((word) => RUN_NO_TESTS.includes(word))) return;
  channel.hide();
  hidesConfigured = !words.some((word) => word.startsWith("--reporter"));
  globalThis[Symbol.for("ensembra.reporter")] = Reporter;
  const added = [`--reporter=${require.resolve("./vitest_entry.mjs")}`];
  if (hidesConfigured) added.unshift("--reporter=default");
  // Older versions watch even without a terminal.
  if (!words.some((word) => /^(run|--run|(--no-|--)?watch(=.*)?)$/.test(word))) added.push("--run");
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...added);
};
