// @ts-check
// Usage: browse.cjs FILE STEP…. Opens a page in headless Chromium, and prints its text at first and after each step,
// as JSON. A step is `click=SELECTOR`, `select=VALUE` or `screenshot=FILE`. An error or a request fails the run.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

async function main() {
  const [file, ...steps] = process.argv.slice(2);
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const candidates = ["google-chrome", "chromium"].flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const browser = await chromium.launch({ executablePath: candidates.find(fs.existsSync), args: ["--disable-quic"] });
  try {
    const page = await browser.newPage({ viewport: { width: 1240, height: 720 }, offline: true });
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("console", (message) => faults.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || faults.push(`requested ${request.url()}`));
    await page.goto(pathToFileURL(file).href);
    const texts = [await page.innerText("body")];
    for (const step of steps) {
      const [action, argument] = step.split(/=(.*)/s);
      if (action === "click") await page.locator(argument).first().click();
      else if (action === "select") await page.selectOption("select", argument);
      else await page.screenshot({ path: argument });
      // A change of address is drawn in a later task.
      await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
      texts.push(await page.innerText("body"));
    }
    if (faults.length > 0) throw new Error(faults.join("\n"));
    process.stdout.write(JSON.stringify(texts));
  } finally {
    await browser.close();
  }
}

main();
