// The numbers in view: a table that sorts, and its download.

import { changeAddress } from "./address.js";
import { cells, element, numberText, settingOf, titleOf } from "./data.js";

const MOST_ROWS_SHOWN = 300;

/** A sample's cell has a column for its number, and one for each setting. */
function sampleColumns(column) {
  const number = { isNumber: true, value: (point) => point.cell, text: (point) => `${point.cell}` };
  const settings = cells.settings.map((setting) => {
    const text = (point) => settingOf(setting, point.cell);
    const value = setting.isScale ? (point) => Number(text(point)) : text;
    return { ...column, key: setting.name, title: setting.name, isNumber: setting.isScale, value, text };
  });
  return [{ ...column, ...number }, ...settings];
}

/** A column's `key` is its heading in the download, as in `dicesim query`. */
function columnsOf({ view, along, colour, goal }, points, isFirst) {
  const labels = view.dims.map((dim, at) => ({
    key: dim.name,
    title: titleOf(dim),
    isHidden: at !== along && at !== colour,
    isNumber: dim.isScale,
    value: (point) => dim.isScale ? Number(dim.labels[point.place[at]]) : dim.labels[point.place[at]],
    text: (point) => dim.labels[point.place[at]],
  }));
  if (cells.settings.length) labels.splice(0, 1, ...sampleColumns(labels[0]));
  const estimates = Object.entries({ value: "Simulated", low: "95% from", high: "95% to", exact: "Exact" })
    .map((
      [name, title],
    ) => ({
      key: name === "value" ? view.show : `${view.show}_${name}`,
      title,
      isNumber: true,
      value: (point) => point[name],
      text: (point) => numberText(view, point[name]),
    }));
  const trials = {
    key: view.counted,
    title: view.counted === "trials" ? "Trials" : "Trials with a value",
    isNumber: true,
    value: (point) => point.trials,
    text: (point) => point.trials.toLocaleString("en"),
  };
  const words = (title, text) => {
    let key = title.toLowerCase();
    while (labels.some((label) => label.key === key)) key += "_";
    return { key, title, text, value: text };
  };
  return [
    ...labels,
    ...estimates,
    trials,
    ...isFirst ? [words("Verdict", (point) => isFirst(point) ? goal : "")] : [],
    ...points.some((point) => point.mark) ? [words("Note", (point) => point.mark)] : [],
  ];
}

const COLLATOR = new Intl.Collator("en", { numeric: true });

/** What is missing goes last, either way. */
function sorted(points, column, sign) {
  const isMissing = (value) => Number.isNaN(value) || value === "";
  return points.toSorted((one, other) => {
    const [a, b] = [column.value(one), column.value(other)];
    return isMissing(a) - isMissing(b) || sign * (column.isNumber ? a - b : COLLATOR.compare(a, b));
  });
}

function csvField(value) {
  if (typeof value === "number") return Number.isNaN(value) ? "" : `${value}`.replace("Infinity", "inf");
  // A spreadsheet would run text such as =1+1 as a formula; the apostrophe keeps it text.
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function download(view, columns, points) {
  const rows = [
    columns.map((column) => column.key),
    ...points.map((point) => columns.map((column) => column.value(point))),
  ];
  // Without the byte-order mark, Excel misreads all but ASCII.
  const file = new Blob(["\ufeff", ...rows.map((row) => `${row.map(csvField)}\r\n`)], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  element("a", { href, download: `${cells.name}-${view.measure}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function drawTable(state, unsorted, isFirst) {
  const columns = columnsOf(state, unsorted, isFirst), shown = columns.filter((column) => !column.isHidden);
  const sign = state.sort.startsWith("-") ? -1 : 1,
    by = shown.find(({ key }) => key === state.sort.replace(/^-/, ""));
  const points = by ? sorted(unsorted, by, sign) : unsorted;
  const className = (column) => column.isNumber ? "number" : "";
  const headings = shown.map((column) => {
    const next = (column === by ? sign > 0 : column.isNumber) ? `-${column.key}` : column.key;
    const onclick = () => changeAddress(state, "sort", next);
    const button = element("button", { type: "button", id: `sort-${column.key}`, onclick }, column.title);
    const ariaSort = column !== by ? null : sign > 0 ? "ascending" : "descending";
    return element("th", { scope: "col", className: className(column), ariaSort }, button);
  });
  const rows = points.slice(0, MOST_ROWS_SHOWN).map((point) =>
    element(
      "tr",
      { className: point.mark ? "marked" : "" },
      ...shown.map((column) => element("td", { className: className(column) }, column.text(point))),
    )
  );
  const table = document.getElementById("table");
  table.tHead.replaceChildren(element("tr", {}, ...headings));
  table.tBodies[0].replaceChildren(...rows);
  document.getElementById("count").textContent = rows.length < points.length
    ? `The first ${rows.length} of ${
      points.length.toLocaleString("en")
    } rows are shown. The download has them all.`
    : "Choose a heading to sort by it.";
  document.getElementById("download").onclick = () => download(state.view, columns, points);
}
