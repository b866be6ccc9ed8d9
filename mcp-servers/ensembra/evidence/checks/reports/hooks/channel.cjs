// Takes a Node runner's reports to Ensembra, as lines of JSON in the folder of this file.
"use strict";
// They are taken now, since a test may replace any of them.
const { appendFileSync, readFileSync, realpathSync } = require("fs");
const { join } = require("path");
const { stringify } = JSON;

const request = JSON.parse(readFileSync(join(__dirname, "request.json"), "utf8"));
const report = join(__dirname, `${Date.now()}000000-${process.pid}.jsonl`);

function send(record) {
  try {
    appendFileSync(report, stringify(record) + "\n");
  } catch {
    // A report without its end counts as incomplete, and no test fails of it.
  }
}

exports.request = request;

// Gives the tests, and what they start, the environment that the user would.
exports.hide = () => {
  for (const [name, added] of Object.entries(request.added)) {
    const value = process.env[name] || "";
    if (value === added.slice(0, -1)) delete process.env[name];
    else if (value.includes(added)) process.env[name] = value.replace(added, "");
  }
};

exports.wantsFile = (file) => {
  const path = realpathSync(file);
  return !request.only.length || request.only.includes(path);
};

exports.begin = (runner, isNarrowed) => send({ runner, is_narrowed: isNarrowed });

exports.add = (file, titles, outcome, error) => {
  const failure = outcome === "failed" && error ? error : "";
  const message = String(failure.message || failure);
  const stack = String(failure.stack || "");
  const detail = stack.includes(message) ? stack : `${message}\n${stack}`;
  send({ case: [file || "", titles.filter(Boolean).join(" > "), outcome, message, detail] });
};

exports.end = (isComplete) => send({ is_complete: isComplete });
