// The parts of the page that only tell about the view: its cautions, its effects and its rules.

import { byId, countText, element, settingText, sweep } from "./data.js";
import { isFound } from "./verdict.js";

const MOST_LISTED = 30;

export function drawCautions({ view }) {
  const ofMeasure = sweep.cautions.filter(([measure]) => measure === view.measure).map(([, text]) => text);
  const parts = [...view.cautions, ...ofMeasure].map((text) =>
    element("p", { className: "caution" }, element("strong", {}, "Caution: "), text)
  );
  byId("cautions").replaceChildren(...parts);
}

function effectRows({ entry, axes, interactions }) {
  const largest = Math.max(...axes.map(({ size }) => size ?? 0)) || 1;
  const rows = axes.map(({ name, size, isSure, sentence }) => {
    const bar = element("div", { className: isSure ? "bar sure" : "bar" });
    bar.style.width = `${100 * (size ?? 0) / largest}%`;
    const axis = element("div", {}, element("strong", {}, name), bar);
    return element("div", { className: "effect" }, axis, element("div", {}, sentence));
  });
  const heading = entry ? [element("h3", {}, `For ${entry}`)] : [];
  return [...heading, ...rows, ...interactions.map((sentence) => element("p", {}, sentence))];
}

export function drawEffects({ view }) {
  const effects = sweep.effects.filter(({ measure }) => measure === view.measure), section = byId("effects");
  const note = "These effects are over the whole sweep, whatever is held fixed or left out above.";
  section.hidden = !effects.length;
  section.lastChild.replaceChildren(
    ...effects.flatMap(effectRows),
    element("p", { className: "note" }, note),
  );
}

function drawList(id, pairs, count) {
  const parts = pairs.flatMap(([term, text]) => [element("dt", {}, term), element("dd", {}, text)]);
  if (count > pairs.length) {
    parts.push(
      element("dt", {}, "…"),
      element("dd", {}, `${countText(count - pairs.length)} more are in view.`),
    );
  }
  byId(id).replaceChildren(...parts);
}

/** Lists what the labels in view stand for, and how each cell's rules were read. What was found comes first. */
export function drawRules(state, points) {
  const { view } = state, ordered = [...points.filter((point) => isFound(state, point)), ...points];
  const meanings = view.dims.flatMap((dim, n) =>
    [...dim.settings ?? [], dim].filter((each) => each.meanings).map((of) => {
      const places = new Set(ordered.map(({ place }) => of.levels?.[place[n]] ?? place[n]));
      return [...places].filter((at) => of.meanings[at]).map((at) => [settingText(of, at), of.meanings[at]]);
    })
  );
  drawList("meanings", meanings.flatMap((pairs) => pairs.slice(0, MOST_LISTED)), meanings.flat().length);
  const reading = (cell) => sweep.readings[sweep.readingOf[cell]];
  const read = [...new Map(ordered.map(({ cell, place }) => [cell, place]))].filter(([cell]) =>
    reading(cell)
  );
  const name = (place) =>
    view.dims.flatMap((dim, n) => dim.isOwn ? [] : settingText(dim, place[n])).join(", ");
  drawList(
    "readings",
    read.slice(0, MOST_LISTED).map(([cell, place]) => [name(place), reading(cell)]),
    read.length,
  );
}
