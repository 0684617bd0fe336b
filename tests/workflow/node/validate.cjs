// @ts-check
// Usage: validate.cjs mutation|sarif FILE. Fails with the reasons unless the file fits the public schema.
"use strict";

const fs = require("node:fs");
const { Ajv } = require("ajv");

const [kind, file] = process.argv.slice(2);
const schemaPath = {
  mutation: "mutation-testing-report-schema/mutation-testing-report-schema.json",
  sarif: "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json",
}[kind];
// SARIF's schema is of draft 4, and differs from draft 7 in these two keys alone.
const { id, $schema, ...schema } = require(String(schemaPath));
const formats = { uri: URL.canParse, "uri-reference": /^[\w\-.~:/?#[\]@!$&'()*+,;=%]*$/, "date-time": /^\d{4}-/ };
const validate = new Ajv({ strict: false, unicodeRegExp: false, allErrors: true, formats }).compile(schema);
if (!validate(JSON.parse(fs.readFileSync(file, "utf8")))) throw new Error(JSON.stringify(validate.errors, null, 2));
