#!/usr/bin/env node
// @ts-check
// Gives the `solc` npm package the two commands of a native solc that Foundry tools call.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

/** @returns {any} The Emscripten module, which ships no types. */
function load() {
  return require(path.join(__dirname, "node_modules", "solc", "soljson.js"));
}

/**
 * Loading the compiler takes half a second, so the installer stores this answer.
 * @returns {string}
 */
function version() {
  const stored = path.join(__dirname, "version.txt");
  if (fs.existsSync(stored)) {
    return fs.readFileSync(stored, "utf8");
  }
  const long = load().cwrap("solidity_version", "string", [])();
  return `solc, the solidity compiler commandline interface\nVersion: ${long.replace("Emscripten.clang", "Linux.g++")}\n`;
}

/**
 * The input goes on the heap: `solc.compile` puts it on the stack, which large projects overflow.
 * @param {string} input
 * @returns {string}
 */
function compile(input) {
  const soljson = load();
  const size = soljson.lengthBytesUTF8(input) + 1;
  const pointer = (soljson._solidity_alloc ?? soljson._malloc)(size);
  soljson.stringToUTF8(input, pointer, size);
  return soljson.cwrap("solidity_compile", "string", ["number", "number", "number"])(pointer, 0, 0);
}

if (process.argv.includes("--version")) {
  process.stdout.write(version());
} else if (process.argv.includes("--standard-json")) {
  /** @type {Buffer[]} */
  const chunks = [];
  process.stdin.on("data", (chunk) => chunks.push(Buffer.from(chunk)));
  process.stdin.on("end", () => process.stdout.write(compile(Buffer.concat(chunks).toString())));
} else {
  process.stderr.write("this solc answers only --version and --standard-json\n");
  process.exitCode = 1;
}
