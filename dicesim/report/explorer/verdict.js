// Puts the standings in view into words.

import { countText, element, listed, nameOf, numberText, settingText, titleOf } from "./data.js";
import { standingsOf } from "./standings.js";

const MOST_NAMED = 6, MOST_LINES = 6, MOST_FOUND = 3;
// A sample's cells have long names, and the table marks every winner.
const MOST_SAMPLED = 2;
const UNSETTLED = "not worked out for these options";
const NO_RESULTS = "no results";

const hasResult = (point) => !Number.isNaN(point.known);
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

const goalText = ({ view, goal }) =>
  goal === "closest" ? `closest to ${numberText(view, view.question.target)}` : goal;

/** A contest among estimates goes by the trials, even for an option that has an exact value. */
const judgedBy = (point, isExact) => isExact || Number.isNaN(point.value) ? point.exact : point.value;

function bestFirst({ view, goal }, points, isExact) {
  const shortfall = (point) => {
    const value = judgedBy(point, isExact);
    if (goal === "closest") return Math.abs(value - view.question.target);
    return goal === "lowest" ? value : -value;
  };
  return isExact ? points : points.toSorted((one, other) => shortfall(one) - shortfall(other));
}

/** Why some options share a place. It is empty if there is only one. */
function tieOf(points, isExact) {
  if (points.length < 2) return "";
  if (isExact) return "tied";
  return points.every(({ value }) => value === points[0].value) ? "no difference seen" : "too close to call";
}

function optionName({ view }, among, { place }) {
  if (among.length === 1) return nameOf(view.dims[among[0]], place[among[0]]);
  return among.map((dim) => settingText(view.dims[dim], place[dim])).join(" with ");
}

function placeText(state, among, points, { isExact, options }, withValue) {
  const { view } = state, most = among.some((dim) => view.dims[dim].settings) ? MOST_SAMPLED : MOST_NAMED;
  const ranked = bestFirst(state, points, isExact), tie = tieOf(points, isExact);
  const names = ranked.map((point) => optionName(state, among, point));
  const value = (point) => numberText(view, judgedBy(point, isExact));
  const areAll = points.length > 2 && points.length === options.filter(hasResult).length;
  if (tie === "too close to call") {
    if (!withValue) return `${tie}: ${areAll ? "all of them" : listed(names, "or", most)}`;
    const told = ranked.slice(0, most).map((point, at) => `${names[at]} (${value(point)})`);
    return `${tie}: ${
      listed([...told, ...names.slice(most)], "or", among.length > 1 ? Math.min(most, 3) : most)
    }`;
  }
  let text = names[0];
  if (tie === "tied") text = areAll ? "all tie" : `${listed(names, "and", most)}, tied`;
  else if (tie) text = `${tie}: ${areAll ? "all of them" : listed(names, "or", most)}`;
  // Options that are equally close to a target may lie on either side of it.
  const values = listed([...new Set(ranked.map(value))], "or", most);
  return withValue ? `${text} (${isExact ? "exactly" : "about"} ${values})` : text;
}

/** A runner-up means something only once first place is settled. */
const isSettled = ({ first, isExact }) => first.every(hasResult) && (isExact || first.length === 1);

function outcomeText(state, among, standing, withValue) {
  if (!standing.options.some(hasResult)) return NO_RESULTS;
  if (!standing.isKnown) return UNSETTLED;
  const leaders = standing.first.filter(hasResult), unrun = standing.first.length - leaders.length;
  if (!leaders.length) return NO_RESULTS;
  const text = placeText(state, among, leaders, standing, withValue);
  return unrun ? `${text}, leaving aside ${countText(unrun)} with no results` : text;
}

function runnerUpText(state, among, standing, withValue) {
  if (!standing.isKnown || !isSettled(standing) || !standing.second.length) return "";
  return placeText(state, among, standing.second, standing, withValue);
}

/** Neighbours that have one verdict share a line. */
function lines(state, among, other, standings) {
  const dim = state.view.dims[other], runs = [], withValue = standings.length <= MOST_LINES;
  for (const standing of standings) {
    const second = withValue ? runnerUpText(state, among, standing, true) : "";
    const text = outcomeText(state, among, standing, withValue) + (second && `. Runner-up: ${second}`);
    const at = standing.options[0].place[other];
    if (runs.at(-1)?.text === text) runs.at(-1).places.push(at);
    else runs.push({ text, places: [at] });
  }
  const shown = runs.slice(0, MOST_LINES).map(({ text, places }) => {
    const labels = places.map((at) => dim.labels[at]);
    const isSpan = dim.isScale && labels.length > 2 && places.at(-1) - places[0] < places.length;
    const span = isSpan
      ? `${labels[0]} to ${labels.at(-1)}`
      : listed(labels, "and", dim.settings ? 1 : MOST_NAMED);
    return `${titleOf(dim)} = ${span}: ${text}`;
  });
  return runs.length > MOST_LINES ? [...shown, "The table has the rest."] : shown;
}

/** Gives each point the words for its own standing. */
function wordsByPoint(state, standings) {
  const words = new Map(), goal = goalText(state);
  for (const standing of standings) {
    const { options, isKnown, isExact, first, second } = standing;
    for (const point of options) {
      words.set(point, !hasResult(point) ? NO_RESULTS : isKnown ? "ruled out" : UNSETTLED);
    }
    if (!isKnown) continue;
    const leaders = first.filter(hasResult), tie = tieOf(leaders, isExact);
    const alone = leaders.length < first.length ? `${goal} so far` : goal;
    for (const point of leaders) words.set(point, tie === "tied" ? `tied for ${goal}` : tie || alone);
    if (!isSettled(standing)) continue;
    const shared = isExact ? "tied runner-up" : "may be runner-up";
    for (const point of second) words.set(point, second.length > 1 ? shared : "runner-up");
  }
  return words;
}

function heldText({ view, shown, at }) {
  const held = view.dims.flatMap((dim, n) =>
    !shown.includes(n) && (dim.labels.length > 1 || dim.isNarrowed) ? [settingText(dim, at[n])] : []
  );
  return held.length ? `Held fixed: ${listed(held, "and", Infinity)}.` : "";
}

export function leftOutText({ filters }) {
  const names = filters.flatMap(({ of, out }) =>
    [...out].map((at) => (of.levels ? settingText : nameOf)(of, at))
  );
  return names.length ? `Left out: ${listed(names)}.` : "";
}

export const isFound = ({ found, shown }, point) =>
  shown.some((dim) => found[dim] >= 0) && shown.every((dim) => [-1, point.place[dim]].includes(found[dim]));

function foundText(state, points, words) {
  const { view, shown, found } = state, matches = points.filter((point) => isFound(state, point));
  if (!matches.length) return found.some((at) => at >= 0) ? "what you searched for is left out." : "";
  const told = matches.map((point) => {
    const value = numberText(view, point.known), isExact = !Number.isNaN(point.exact);
    const result = hasResult(point)
      ? [`${isExact ? "exactly" : "about"} ${value}`, words?.get(point)]
      : [NO_RESULTS];
    return `${optionName(state, shown, point)} (${result.filter(Boolean).join(", ")})`;
  });
  return `${listed(told, "and", MOST_FOUND)}.`;
}

/** Gives what to show, the words for each point, and a sentence that says what those compare. */
export function verdict(state, points) {
  const { view, shown, contest, contests } = state, parts = [];
  const say = (title, text = "") => parts.push(element("p", {}, element("strong", {}, title), text));
  const note = (text) => text && parts.push(element("p", { className: "note" }, text));
  const conditions = [heldText(state), leftOutText(state)].filter(Boolean).join(" ");
  let words = null, compared = "";
  if (!points.length) {
    say("Every option is left out.");
  } else if (contest) {
    const { among } = contest, standings = standingsOf(state, contest, points);
    const other = shown.find((dim) => !among.includes(dim)), goal = goalText(state);
    const prize = state.goal === "closest" ? `${view.quantity} ${goal}` : `${goal} ${view.quantity}`;
    const each = other === undefined ? "" : `, for each value of ${titleOf(view.dims[other])}`;
    const options = listed(among.map((dim) => titleOf(view.dims[dim])));
    words = wordsByPoint(state, standings);
    const kind = among.length > 1 ? "pair of " : view.dims[among[0]].settings ? "" : "choice of ";
    compared = `The verdict compares every ${kind}${options} for the ${prize}${each}.`;
    if (other === undefined) {
      say(`${capitalised(prize)}: `, outcomeText(state, among, standings[0], true));
      const second = runnerUpText(state, among, standings[0], true);
      if (second) say("Runner-up: ", second);
    } else {
      say(`${capitalised(prize)}${each}:`);
      const items = lines(state, among, other, standings).map((line) => element("li", {}, line));
      parts.push(element("ul", {}, ...items));
      const both = contests.find((one) => one.among.length > 1);
      const overall = both && !view.question?.isStated && standingsOf(state, both, points)[0];
      if (overall?.isKnown) say("Of all in view: ", outcomeText(state, both.among, overall, true));
    }
    if (standings.some(({ isKnown }) => !isKnown)) {
      note("This page is too small to hold that verdict. The command dicesim best, with --where, gives it.");
    }
  }
  const found = foundText(state, points, words);
  if (found) say("Found: ", found);
  note(conditions);
  return { parts, words, compared: [compared, conditions].filter(Boolean).join(" ") };
}
