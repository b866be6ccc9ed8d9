// Reports the tests of one file, from the process in which Node's own runner runs it.
"use strict";
const { readFileSync } = require("fs");
const { Readable } = require("stream");
const channel = require("./channel.cjs");

exports.attach = () => {
  const file = process.argv[1];
  const titles = [];
  let hasFailed = false;
  let crash;
  // A plain script may end itself. A file of tests that does so leaves some of them out.
  let hasEnded = !readFileSync(file, "utf8").includes("node:test");
  channel.hide();
  channel.begin("node", channel.request.narrows);
  if (channel.request.narrows && !channel.wantsFile(file)) {
    channel.end(true);
    process.exit(0);
  }

  function hear(event, test) {
    titles.splice(test.nesting, titles.length, test.name);
    if (event === "test:start") return;
    const { type, error } = test.details || {};
    const isOwnFailure = event === "test:fail" && error.failureType !== "subtestsFailed";
    if (type === "suite" && !isOwnFailure && !test.skip) return;
    let outcome = event === "test:pass" ? "passed" : "failed";
    if (test.skip || test.todo) outcome = "skipped";
    hasFailed = hasFailed || outcome === "failed";
    channel.add(file, titles, outcome, error && (error.cause || error));
  }

  // A reporter among the options would displace the user's, so the runner's stream is overheard.
  const emit = Readable.prototype.emit;
  Readable.prototype.emit = function (event, test) {
    const isOfATest = event === "test:start" || event === "test:pass" || event === "test:fail";
    if (isOfATest && this.constructor.name === "TestsStream") hear(event, test);
    if (event === "test:plan" && test && test.nesting === 0) hasEnded = true;
    return emit.apply(this, arguments);
  };
  process.on("uncaughtExceptionMonitor", (error) => (crash = error));
  process.on("beforeExit", () => (hasEnded = true));
  process.on("exit", (code) => {
    const hasCrashed = Boolean(code) && !hasFailed;
    if (hasCrashed) channel.add(file, [], "failed", crash || `exit code ${code}`);
    else if (hasEnded && !titles.length) channel.add(file, [], "passed"); // as Node counts it
    channel.end(hasEnded || hasCrashed);
  });
};
