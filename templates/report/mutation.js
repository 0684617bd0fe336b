// @ts-check
// Shows the embedded report: an overview, or the file that the address names after its `#`.

/**
 * @typedef {{line: number, column: number}} Position
 * @typedef {{id: string, mutatorName: string, location: {start: Position, end: Position}, replacement: string,
 *   description: string, status: string, statusReason?: string, killedBy?: string[], coveredBy?: string[],
 *   advice?: string, suggestedTest?: string, suggestion?: {name: string, code: string}}} Mutant
 * @typedef {{files: Record<string, {source: string, mutants: Mutant[]}>, thresholds: {high: number, low: number},
 *   testFiles: Record<string, {tests: {id: string, name: string}[]}>,
 *   scx: {notes: string[], shard?: {index: number, count: number}}}} Campaign
 * @typedef {{path: string, title: string, ids: string[], help: string[]}} Gap
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {{report: Campaign, gaps: Gap[], remarks: string[]}} */
const { report, gaps, remarks: notes } = JSON.parse(byId("data").textContent ?? "");
const files = new Map(Object.entries(report.files).map(([path, file]) => [path, { ...file, lines: file.source.split("\n") }]));
const all = [...files].flatMap(([path, file]) => file.mutants.map((mutant) => ({ ...mutant, path, lines: file.lines })));
/** @typedef {typeof all[number]} Located */
const mutantById = new Map(all.map((mutant) => [mutant.id, mutant]));
const testNames = new Map(Object.values(report.testFiles).flatMap((file) => file.tests.map((test) => [test.id, test.name])));

/** @type {Record<string, {label: string, tone: string}>} */
const STATUSES = {
  Survived: { label: "Survived", tone: "bad" },
  NoCoverage: { label: "Unreached", tone: "bad" },
  RuntimeError: { label: "Unjudged", tone: "fair" },
  Killed: { label: "Killed", tone: "good" },
  Timeout: { label: "Timeout", tone: "good" },
  Ignored: { label: "Ignored", tone: "dim" },
  CompileError: { label: "Invalid", tone: "dim" },
  Pending: { label: "Pending", tone: "dim" },
};
/** The overview draws long lists a part at a time. */
const PAGE = 100;

const filter = { statuses: new Set(["Survived", "NoCoverage", "RuntimeError"]), operator: "" };
/** @param {Mutant} mutant */
const isShown = (mutant) => filter.statuses.has(mutant.status) && ["", mutant.mutatorName].includes(filter.operator);
/** @param {Mutant} mutant */
const isDetected = (mutant) => STATUSES[mutant.status].tone === "good";
/** @param {Mutant} mutant */
const isUndetected = (mutant) => STATUSES[mutant.status].tone === "bad";

/**
 * @template Key
 * @param {Located[]} mutants
 * @param {(mutant: Located) => Key[]} keys
 * @returns {Map<Key, Located[]>}
 */
function group(mutants, keys) {
  const groups = new Map();
  for (const mutant of mutants) {
    for (const key of keys(mutant)) (groups.get(key) ?? groups.set(key, []).get(key)).push(mutant);
  }
  return groups;
}

const byOperator = [...group(all, (mutant) => [mutant.mutatorName])].sort(([a], [b]) => a.localeCompare(b));

function filters() {
  const byStatus = group(all, (mutant) => [mutant.status]);
  const boxes = Object.entries(STATUSES).flatMap(([status, { label, tone }]) => {
    const box = element("input", { type: "checkbox", name: status, checked: filter.statuses.has(status) });
    box.onchange = () => (box.checked ? filter.statuses.add(status) : filter.statuses.delete(status));
    const count = byStatus.get(status)?.length;
    return count ? [element("label", { className: tone }, box, ` ${label} ${count}`)] : [];
  });
  const options = byOperator.map(([code]) => element("option", { value: code }, code));
  const select = element("select", { name: "operator" }, element("option", { value: "" }, "all"), options);
  select.onchange = () => (filter.operator = select.value);
  return [...boxes, element("label", {}, "Operator ", select)];
}

/**
 * @param {string} heading
 * @param {[Child, Located[]][]} rows
 */
function scoreTable(heading, rows) {
  const { high, low } = report.thresholds;
  const body = rows.map(([name, mutants]) => {
    const [detected, missed] = [mutants.filter(isDetected).length, mutants.filter(isUndetected).length];
    const value = Math.floor((1000 * detected) / (detected + missed)) / 10;
    const meter = () => element("meter", { max: 100, low, high, optimum: 100, value });
    const score = detected + missed ? [`${value.toFixed(1)}%`, meter()] : "-";
    return element("tr", {}, [name, score, `${detected}`, `${missed}`].map((cell) => element("td", {}, cell)));
  });
  const header = [heading, "Score", "Detected", "Missed"].map((name) => element("th", {}, name));
  return [element("h2", {}, `By ${heading.toLowerCase()}`), element("table", {}, element("tr", {}, header), body)];
}

function scores() {
  /** @param {Located} mutant */
  const foldersOf = ({ path }) => [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index + 1));
  const byFile = [...group(all, (mutant) => [mutant.path])];
  return [
    scoreTable("Folder", [...group(all, foldersOf)]),
    scoreTable("File", byFile.map(([path, mutants]) => [link(path, { file: path }), mutants])),
    scoreTable("Operator", byOperator),
  ].flat();
}

/**
 * @param {string} text
 * @param {Record<string, string>} target
 */
function link(text, target) {
  return element("a", { href: `#${new URLSearchParams(target)}` }, text);
}

/** @param {Located} mutant */
function placeLink({ path, id, location: { start } }) {
  return link(`${path}:${start.line}:${start.column}`, { file: path, mutant: id });
}

/** @param {string} source */
const code = (source) => highlight(source).flatMap((line, index) => (index ? ["\n", ...line] : line));

/** @param {Mutant} mutant */
function suggested({ suggestion }) {
  const summary = "A test that kills it. It records today's behaviour: confirm that this is intended.";
  if (!suggestion) return [];
  return [element("details", { className: "suggestion", open: true }, element("summary", {}, summary), element("pre", {}, code(suggestion.code)))];
}

/**
 * The original beside the mutant. Columns count UTF-16 units, as strings do here.
 * @param {Located} mutant
 */
function sides({ lines, location: { start, end }, replacement }) {
  const text = lines.slice(start.line - 1, end.line).join("\n");
  const stop = text.length - lines[end.line - 1].length + end.column - 1;
  const [before, after] = [text.slice(0, start.column - 1).trimStart(), text.slice(stop).trimEnd()];
  /** @param {HTMLElement} change */
  const side = (change) => element("pre", {}, code(before), change, code(after));
  const original = element("del", { title: "Original" }, code(text.slice(start.column - 1, stop)));
  return element("div", { className: "sides" }, side(original), side(element("ins", { title: "Mutant" }, code(replacement))));
}

/**
 * @param {Located} mutant
 * @param {boolean} inFull Whether to say what a gap would otherwise say for it.
 */
function card(mutant, inFull) {
  const { label, tone } = STATUSES[mutant.status];
  /** @param {string[]} ids */
  const names = (ids) => ids.map((id) => testNames.get(id) ?? id).join(", ");
  const { killedBy, coveredBy, statusReason, advice, suggestedTest } = mutant;
  const sentences = [killedBy && `Killed by ${names(killedBy)}`, statusReason, advice, suggestedTest && `Suggested test: ${suggestedTest}`];
  const details = sentences.flatMap((sentence) => (sentence ? [element("p", {}, prose(sentence))] : []));
  const covering = coveredBy ? [element("details", {}, element("summary", {}, `Covering tests: ${coveredBy.length}`), names(coveredBy))] : [];
  return element(
    "div",
    { className: "mutant", id: `mutant-${mutant.id}` },
    element("b", { className: tone }, label),
    [" ", ...prose(mutant.description), " "],
    element("code", { className: "dim" }, `${mutant.mutatorName} ${mutant.id}`),
    sides(mutant),
    inFull ? [...details, ...covering] : [],
    suggested(mutant),
  );
}

/** The gaps in their ranking, then the other mutants that the filters let through. */
function entries() {
  const ranked = gaps.flatMap(({ title, ids, help }) => {
    const mutants = ids.flatMap((id) => mutantById.get(id) ?? []).filter(isShown);
    return mutants.length ? [{ title, help, mutants }] : [];
  });
  const others = all.filter((mutant) => !isUndetected(mutant) && isShown(mutant));
  return [...ranked, ...others.map((mutant) => ({ title: "", help: [], mutants: [mutant] }))];
}

/**
 * @param {ReturnType<typeof entries>} list
 * @returns {HTMLElement[]}
 */
function entryList(list) {
  const drawn = list.slice(0, PAGE).map(({ title, help, mutants }) =>
    element(
      "section",
      { className: "gap" },
      element("header", {}, placeLink(mutants[0]), " ", title),
      help.map((sentence) => element("p", {}, prose(sentence))),
      mutants.map((mutant) => card(mutant, !title)),
    ),
  );
  const more = element("button", {}, `Show more (${list.length - PAGE} left)`);
  more.onclick = () => more.replaceWith(...entryList(list.slice(PAGE)));
  return list.length > PAGE ? [...drawn, more] : drawn;
}

function overview() {
  const { shard } = report.scx;
  const remarks = [...(shard ? [`This is shard ${shard.index} of ${shard.count}.`] : []), ...notes];
  const list = entryList(entries());
  return element(
    "div",
    { className: "overview" },
    element("div", {}, element("h2", {}, "Mutants, the gravest gap first"), list.length ? list : "No mutant matches the filters."),
    element("div", { className: "scores" }, scores(), remarks.map((remark) => element("p", { className: "dim" }, prose(remark)))),
  );
}

/**
 * @param {string} path
 * @param {string} source
 * @param {string | null} chosen The id of a mutant to show whatever the filters say.
 */
function fileView(path, source, chosen) {
  const byLine = group(all, (mutant) => (mutant.path === path ? [mutant.location.start.line] : []));
  const lines = highlight(source).flatMap((pieces, index) => {
    const mutants = byLine.get(index + 1) ?? [];
    const tone = mutants.some(isUndetected) ? "missed" : mutants.some(isDetected) ? "caught" : "";
    const number = element("span", { className: "dim" }, `${index + 1}`);
    const cards = mutants.filter((mutant) => isShown(mutant) || mutant.id === chosen).map((mutant) => card(mutant, true));
    return [element("div", { className: `line ${tone}` }, number, element("code", {}, pieces)), ...cards];
  });
  return element("div", {}, element("h2", {}, link("All files", {}), ` / ${path}`), element("div", { className: "source" }, lines));
}

/** Draws the view that the address names, and returns the card of its mutant, if any. */
function draw() {
  const address = new URLSearchParams(location.hash.slice(1));
  const [path, chosen] = [address.get("file") ?? "", address.get("mutant")];
  const file = files.get(path);
  byId("view").replaceChildren(file ? fileView(path, file.source, chosen) : overview());
  const chosenCard = document.getElementById(`mutant-${chosen}`);
  chosenCard?.classList.add("chosen");
  return chosenCard;
}

function navigate() {
  (draw() ?? document.body).scrollIntoView();
}

byId("filters").append(...filters());
byId("filters").addEventListener("change", draw);
window.addEventListener("hashchange", navigate);
navigate();
