// @ts-check
"use strict";

/** @typedef {Node | string} Child */

/**
 * Strings among the children become text nodes, so that nothing in a report is read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Child | Child[])[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) made.append(child);
  return made;
}

const KEYWORDS = `abstract anonymous as assembly assert break calldata case catch constant constructor continue contract
  default delete do else emit enum error event external fallback for from function if immutable import indexed interface
  internal is leave let library memory modifier new override payable pragma private public pure receive require return
  returns revert storage struct switch transient try type unchecked using view virtual while`.split(/\s+/);

const TOKEN = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*[^]*?\*/)`,
    String.raw`(?<string>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')`,
    String.raw`(?<number>\b(?:\d[\w.]*|true|false)\b)`,
    String.raw`(?<type>\b(?:address|bool|string|mapping|bytes\d*|u?int\d*)\b)`,
    String.raw`(?<keyword>\b(?:${KEYWORDS.join("|")})\b)`,
    String.raw`[\w$]+|\s+|[^]`,
  ].join("|"),
  "gu",
);

/**
 * Solidity as lines of coloured pieces.
 * @param {string} source
 * @returns {Child[][]}
 */
function highlight(source) {
  /** @type {Child[][]} */
  const lines = [[]];
  for (const token of source.matchAll(TOKEN)) {
    const className = Object.entries(token.groups ?? {}).find(([, text]) => text !== undefined)?.[0];
    token[0].split("\n").forEach((piece, index) => {
      if (index > 0) lines.push([]);
      const text = piece.replace(/\r$/, "");
      lines[lines.length - 1].push(className ? element("span", { className }, text) : text);
    });
  }
  return lines;
}

/**
 * A sentence, with what is `in backticks` as code.
 * @param {string} text
 * @returns {Child[]}
 */
function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", {}, part) : part));
}
