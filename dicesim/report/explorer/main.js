// Shows whatever the address asks for.

import { readAddress } from "./address.js";
import { drawChart } from "./chart.js";
import { drawControls } from "./controls.js";
import { byId, listed, load, pointsOf, views } from "./data.js";
import { drawLearning } from "./learning.js";
import { drawCautions, drawEffects, drawRules } from "./sections.js";
import { drawTable } from "./table.js";
import { verdict } from "./verdict.js";

function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

function unknownText({ unknown }) {
  const asked = unknown.map(([key, value]) => `${key.replace(/^(at|out|find)\./, "")} = ${value}`);
  return asked.length
    ? `The address asks for ${listed(asked)}, which is not here. The rest of it is followed.`
    : "";
}

async function show() {
  const main = document.querySelector("main"), address = location.hash, state = readAddress();
  main.ariaBusy = "true";
  await load(state.view);
  if (location.hash !== address) return;
  const focused = document.activeElement?.id, rows = pointsOf(state), points = rows.flat();
  const judged = verdict(state, points);
  notify(unknownText(state));
  byId("view").hidden = false;
  drawControls(state);
  byId("verdict").replaceChildren(...judged.parts);
  byId("verdict").hidden = !judged.parts.length;
  drawCautions(state);
  drawTable(state, points, judged);
  drawEffects(state);
  drawRules(state, points);
  if (focused) byId(focused)?.focus({ preventScroll: true });
  await drawChart(state, rows);
  await drawLearning(state);
  main.dataset.shown = address;
  main.ariaBusy = "false";
}

if (views.length) {
  addEventListener("hashchange", show);
  await show();
} else {
  notify("There is nothing to show yet.");
  document.querySelector("main").ariaBusy = "false";
}
