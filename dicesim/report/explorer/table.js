// The numbers in view: a table that sorts, a page at a time.

import { changeAddress } from "./address.js";
import { byId, countText, element, numberAt, numberText, titleOf } from "./data.js";
import { download } from "./download.js";
import { isFound } from "./verdict.js";

const ROWS_A_PAGE = 300, MOST_PINNED = 2;
const ESTIMATES = { value: "Simulated", low: "95% from", high: "95% to", exact: "Exact" };

/** A sample's cell has a column for its number, and one for each setting. */
function labelColumns(dim, placeOf, isHidden) {
  const settings =
    dim.settings?.flatMap((each) => labelColumns(each, (point) => each.levels[placeOf(point)], isHidden)) ??
      [];
  if (dim.settings && !dim.isNumbered) return settings;
  const number = (point) => numberAt(dim, placeOf(point)), isNumber = dim.isScale || dim.isNumbered;
  const text = (point) => dim.isNumbered ? `${number(point)}` : dim.labels[placeOf(point)];
  const isRange = dim.isScale && dim.numbers;
  const column = { key: dim.name, title: titleOf(dim), isHidden, isNumber, isLabel: true, text };
  return [{ ...column, value: isNumber && !isRange ? number : text, order: isRange && number }, ...settings];
}

/** A column's `key` is its heading in the download, as in `dicesim query`. */
function columnsOf({ view, shown }, points, { words, compared }) {
  const labels = view.dims.flatMap((dim, n) =>
    labelColumns(dim, (point) => point.place[n], !shown.includes(n))
  );
  const freeKey = (title) => {
    let key = title.toLowerCase().replaceAll(" ", "_");
    while (labels.some((label) => label.key === key)) key += "_";
    return key;
  };
  const numbers = (key, title, name, text) => ({
    ...{ key, title, isNumber: true },
    value: (point) => point[name],
    text: (point) => text(point[name]),
  });
  const texts = (title, text) => ({ key: freeKey(title), title, text, value: text, isWords: true });
  const columns = [
    ...labels,
    ...Object.entries(ESTIMATES).map(([name, title]) => {
      const key = name === "value" ? view.column : `${view.column}_${name}`;
      return numbers(key, title, name, (number) => numberText(view, number));
    }),
    numbers(view.counted, view.counted === "trials" ? "Trials" : "Trials with a value", "trials", countText),
  ];
  if (view.shareTitle) {
    const text = (share) => numberText({ isChance: true }, share);
    columns.push(numbers(freeKey(view.shareTitle), view.shareTitle, "share", text));
  }
  if (words) {
    columns.push(texts("Verdict", (point) => words.get(point)));
    columns.push({ ...texts("Compared", () => compared), isHidden: true });
  }
  if (points.some((point) => point.mark)) columns.push(texts("Note", (point) => point.mark));
  return columns;
}

const COLLATOR = new Intl.Collator("en", { numeric: true });

/** What is missing goes last, either way. */
function sorted(points, column, sign) {
  const isMissing = (value) => Number.isNaN(value) || value === "", order = column.order || column.value;
  return points.toSorted((one, other) => {
    const [a, b] = [order(one), order(other)];
    return isMissing(a) - isMissing(b) || sign * (column.isNumber ? a - b : COLLATOR.compare(a, b));
  });
}

/** The first names stay in view while the table scrolls sideways, each beside the one before. */
function pinNames() {
  const table = byId("table"), headings = [...table.querySelectorAll("th.name")];
  table.style.setProperty("--names", headings.length);
  let left = 0;
  headings.forEach((heading, at) => {
    table.style.setProperty(`--left-${at}`, `${left}px`);
    left += heading.getBoundingClientRect().width;
  });
}
addEventListener("resize", pinNames);

function tableCell(tag, column, at, content) {
  const isPinned = column.isLabel && at < MOST_PINNED;
  const made = element(tag, {}, isPinned ? element("span", {}, content) : content);
  made.classList.toggle("number", Boolean(column.isNumber));
  made.classList.toggle("words", Boolean(column.isWords));
  made.classList.toggle("name", Boolean(isPinned));
  if (isPinned) made.style.left = `var(--left-${at})`;
  return made;
}

function drawPaging(page, rows) {
  const pages = Math.ceil(rows / ROWS_A_PAGE), start = page * ROWS_A_PAGE;
  for (const [id, next] of [["previous", page - 1], ["next", page + 1]]) {
    const onclick = () => changeAddress("page", `${next + 1}`);
    Object.assign(byId(id), { hidden: pages < 2, disabled: next < 0 || next >= pages, onclick });
  }
  const span = `${countText(start + 1)} to ${countText(Math.min(rows, start + ROWS_A_PAGE))}`;
  byId("count").textContent = pages > 1
    ? `Rows ${span} of ${countText(rows)}. The download has them all.`
    : "Choose a heading to sort by it.";
}

export function drawTable(state, unsorted, judged) {
  const columns = columnsOf(state, unsorted, judged), shown = columns.filter((column) => !column.isHidden);
  const sign = state.sort.startsWith("-") ? -1 : 1;
  const by = shown.find(({ key }) => key === state.sort.replace(/^-/, ""));
  const points = by ? sorted(unsorted, by, sign) : unsorted;
  const headings = shown.map((column, at) => {
    const next = (column === by ? sign > 0 : column.isNumber) ? `-${column.key}` : column.key;
    const onclick = () => changeAddress("sort", next);
    const button = element("button", { type: "button", id: `sort-${column.key}`, onclick }, column.title);
    const ariaSort = column !== by ? null : sign > 0 ? "ascending" : "descending";
    return Object.assign(tableCell("th", column, at, button), { scope: "col", ariaSort });
  });
  const firstFound = Math.max(0, points.findIndex((point) => isFound(state, point)));
  const last = Math.max(0, Math.ceil(points.length / ROWS_A_PAGE) - 1);
  const page = Math.min(last, state.page ? state.page - 1 : Math.floor(firstFound / ROWS_A_PAGE));
  const rows = points.slice(page * ROWS_A_PAGE, (page + 1) * ROWS_A_PAGE).map((point) =>
    element(
      "tr",
      { className: isFound(state, point) ? "found" : point.mark ? "marked" : "" },
      ...shown.map((column, at) => tableCell("td", column, at, column.text(point))),
    )
  );
  const table = byId("table");
  table.tHead.replaceChildren(element("tr", {}, ...headings));
  table.tBodies[0].replaceChildren(...rows);
  pinNames();
  const found = table.querySelector(".found");
  byId("frame").scrollTop = found ? found.offsetTop - 2 * table.tHead.offsetHeight : 0;
  drawPaging(page, points.length);
  byId("compared").textContent = judged.words ? judged.compared : "";
  byId("download").onclick = () => download(state, columns, points);
}
