// Listens to Mocha's runner, beside whichever reporter the user has.
"use strict";
const { EventEmitter } = require("events");
const channel = require("./channel.cjs");

function listen(runner) {
  const add = (outcome) => (test, error) =>
    channel.add(test.file || (test.parent || {}).file, test.titlePath(), outcome, error);
  let ran = 0;
  channel.hide();
  channel.begin("mocha", false);
  runner.on("pass", add("passed")).on("fail", add("failed")).on("pending", add("skipped"));
  runner.on("test end", () => (ran += 1));
  runner.on("end", () => channel.end(ran >= runner.total));
}

exports.attach = () => {
  // Mocha may be an ES module, which cannot be patched. Its runner is known by its first event.
  const emit = EventEmitter.prototype.emit;
  EventEmitter.prototype.emit = function (event) {
    if (event === "start" && this.suite && this.runSuite) {
      EventEmitter.prototype.emit = emit;
      listen(this);
    }
    return emit.apply(this, arguments);
  };
};
