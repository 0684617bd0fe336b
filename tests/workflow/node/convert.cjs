// @ts-check
// Usage: convert.cjs FILE. Prints YAML as JSON, and Markdown as HTML.
"use strict";

const fs = require("node:fs");
const markdown = require("markdown-it");
const yaml = require("yaml");

const file = process.argv[2];
const text = fs.readFileSync(file, "utf8");
process.stdout.write(file.endsWith(".md") ? markdown({ html: true }).render(text) : JSON.stringify(yaml.parse(text)));
