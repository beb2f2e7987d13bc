// Puts the winners in view into words. They were found by dicesim's statistics, and none is judged here.

import { element, nameOf, numberText, titleOf } from "./data.js";

const FIRST = { highest: 1, lowest: 2 }, BY_EXACT_VALUES = 4, MOST_NAMED = 6, MOST_LINES = 6;
// A sample's cells have long names, and the table marks every winner.
const MOST_SAMPLED = 2;

function listed(words, conjunction, most = MOST_NAMED) {
  const more = words.length - most;
  const shown = more > 0 ? [...words.slice(0, most), `${more.toLocaleString("en")} more`] : words;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} ${conjunction} ${shown.at(-1)}` : shown[0];
}

function flagsAmong(view, dims) {
  return view.flags[view.contests.findIndex((among) => `${among}` === `${dims.toSorted((a, b) => a - b)}`)];
}

function winnersText({ view, goal }, dims, points, withValue) {
  const flags = flagsAmong(view, dims), winners = points.filter((point) => flags[point.index] & FIRST[goal]);
  if (winners.every((point) => Number.isNaN(point.known))) return "no results";
  const isExact = flags[winners[0].index] & FIRST[goal] * BY_EXACT_VALUES;
  const setting = (dim, place) => `${titleOf(view.dims[dim])} = ${view.dims[dim].labels[place[dim]]}`;
  const isSample = dims.some((dim) => view.dims[dim].isSample), most = isSample ? MOST_SAMPLED : MOST_NAMED;
  if (isSample) winners.sort((one, other) => (goal === "lowest" ? 1 : -1) * (one.known - other.known));
  const names = winners.map(({ place }) =>
    dims.length > 1
      ? dims.map((dim) => setting(dim, place)).join(" with ")
      : nameOf(view.dims[dims[0]], place[dims[0]])
  );
  if (winners.length > 1 && !isExact) {
    const tie = winners.every(({ value }) => value === winners[0].value)
      ? "no difference seen"
      : "too close to call";
    return winners.length === points.length ? `${tie}: all of them` : `${tie}: ${listed(names, "or", most)}`;
  }
  const text = winners.length === points.length
    ? "all tie"
    : listed(names, "and", most) + (names[1] ? ", tied" : "");
  const value = numberText(view, winners[0][isExact ? "exact" : "value"]);
  return withValue ? `${text} (${isExact ? "exactly" : "about"} ${value})` : text;
}

/** Neighbours that have one verdict share a line. */
function lines(dim, texts) {
  const runs = [];
  texts.forEach((text, at) =>
    runs.at(-1)?.text === text ? runs.at(-1).places.push(at) : runs.push({ text, places: [at] })
  );
  const shown = runs.slice(0, MOST_LINES).map(({ text, places }) => {
    const labels = places.map((at) => dim.labels[at]);
    const span = dim.isScale && labels.length > 2
      ? `${labels[0]} to ${labels.at(-1)}`
      : listed(labels, "and", dim.isSample ? 1 : MOST_NAMED);
    return `${titleOf(dim)} = ${span}: ${text}`;
  });
  return runs.length > MOST_LINES ? [...shown, "The table marks the rest."] : shown;
}

/** Gives what to show, and a test of whether a point is in first place among its rivals. */
export function verdict(state, rows) {
  const { view, along, colour, goal } = state;
  const among = (view.dims[along]?.isScale ? [colour, along] : [along, colour]).find((dim) =>
    flagsAmong(view, [dim])
  );
  if (among === undefined) return { parts: [], isFirst: null };
  const heading = goal === "highest" ? "Highest" : "Lowest", parts = [];
  const say = (title, text) => parts.push(element("p", {}, element("strong", {}, title), text));
  if (colour < 0) {
    say(`${heading}: `, winnersText(state, [along], rows[0], true));
  } else {
    if (flagsAmong(view, [colour, along])) {
      say(`${heading} in view: `, winnersText(state, [along, colour], rows.flat(), true));
    }
    const contests = among === along ? rows : rows[0].map((_, column) => rows.map((row) => row[column]));
    const other = view.dims[among === along ? colour : along];
    const texts = contests.map((points) => winnersText(state, [among], points, false));
    say(`${heading}, for each value of ${titleOf(other)}:`, "");
    parts.push(element("ul", {}, ...lines(other, texts).map((line) => element("li", {}, line))));
  }
  const flags = flagsAmong(view, [among]);
  return {
    parts,
    isFirst: (point) => Boolean(flags[point.index] & FIRST[goal]) && !Number.isNaN(point.known),
  };
}
