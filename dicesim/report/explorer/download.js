// The table as a CSV file.

import { element, sweep } from "./data.js";

const LONGEST_NAME_BYTES = 150;

function csvField(value) {
  if (typeof value === "number") return Number.isNaN(value) ? "" : `${value}`.replace("Infinity", "inf");
  // A spreadsheet would run text such as =1+1 as a formula; the apostrophe keeps it text.
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** This is the FNV-1a hash. */
function checksum(text) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash >>> 0).toString(36);
}

/** The name says what is in view. Its checksum tells apart the views that those words do not. */
function fileName({ view, shown, at }, content) {
  const held = view.dims.flatMap((dim, n) =>
    shown.includes(n) || dim.labels.length < 2 ? [] : [dim.name, dim.labels[at[n]]]
  );
  const words = [sweep.name, view.measure, view.title, ...shown.map((dim) => view.dims[dim].name), ...held];
  const letters = [...words.join("-").replace(/[^\p{L}\p{N}_]+/gu, "-").replace(/^-|-$/g, "")];
  letters.length = Math.min(letters.length, LONGEST_NAME_BYTES);
  while (new Blob(letters).size > LONGEST_NAME_BYTES) letters.pop();
  return `${letters.join("")}-${checksum(content)}.csv`;
}

export function download(state, columns, points) {
  const rows = [
    columns.map((column) => column.key),
    ...points.map((point) => columns.map((column) => column.value(point))),
  ];
  const content = rows.map((row) => `${row.map(csvField)}\r\n`).join("");
  // Without the byte-order mark, Excel misreads all but ASCII.
  const href = URL.createObjectURL(new Blob(["\ufeff", content], { type: "text/csv" }));
  element("a", { href, download: fileName(state, content) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
