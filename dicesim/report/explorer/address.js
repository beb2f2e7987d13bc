// The view is kept in the address, by names and labels, so that a bookmark outlives a longer run.

import { sizeOf, sweep, views } from "./data.js";

const MOST_COLOURS = 14, MOST_RANKED_UNASKED = 20;
const OPENING = views.find((view) => view.question) ?? views[0];

export const freeDims = (view) => [...view.dims.keys()].filter((dim) => sizeOf(view.dims[dim]) > 1);

/** A curve runs along such a dimension, so its labels are not options. */
export const isCurve = (dim) => dim.isStep || (dim.isScale && ["outcome", "threshold"].includes(dim.name));

/** Reads values from the address, and notes those that this page does not have. */
function readerOf(asked) {
  const unknown = [];
  const pick = (key, options, name, otherwise) => {
    if (!asked.has(key)) return otherwise;
    const wanted = asked.get(key), found = options.find((option) => name(option) === wanted);
    if (found === undefined) unknown.push([key, wanted]);
    return found ?? otherwise;
  };
  const pickAll = (key, labels, otherwise) => {
    if (!asked.has(key)) return otherwise;
    const places = new Map(labels.map((label, at) => [label, at]));
    const wanted = asked.getAll(key).filter(Boolean);
    const placeOf = (label) => places.get(label);
    unknown.push(...wanted.filter((label) => placeOf(label) === undefined).map((label) => [key, label]));
    return wanted.map(placeOf).filter((at) => at !== undefined);
  };
  return { pick, pickAll, unknown, has: (key) => asked.has(key), get: (key) => asked.get(key) };
}

function readView({ pick }) {
  const { measure } = pick("measure", views, (view) => view.measure, OPENING);
  const ofMeasure = views.filter((view) => view.measure === measure);
  const { by } = pick("by", ofMeasure, (view) => view.by, ofMeasure[0]);
  const choices = ofMeasure.filter((view) => view.by === by);
  const isTelling = (view) => freeDims(view).length > 0;
  const usual = choices.find(({ question }) => question?.isStated) ?? choices.find(isTelling) ?? choices[0];
  return pick("show", choices, (view) => view.show, usual);
}

/** What the address leaves open is chosen to compare the question's options, or else what matters most. */
function readLayout({ pick, get }, view) {
  const free = freeDims(view), size = (dim) => sizeOf(view.dims[dim]);
  const name = (dim) => dim < 0 ? "" : view.dims[dim].name;
  const asked =
    (view.question ?? OPENING.question)?.among.map((dim) =>
      (view.question ? view : OPENING).dims[dim].name
    ) ?? [];
  const isAsked = (dim) => asked.includes(name(dim));
  const first = (dims, ...claims) =>
    dims.toSorted((a, b) => claims.map((claim) => claim(b) - claim(a)).find(Boolean) ?? 0)[0] ?? -1;
  const isTrend = (dim) => view.dims[dim].isScale && size(dim) > 2;
  // Two dimensions that are asked about fill the chart. One leaves room for a trend.
  const mayRunAlong = (dim) => isAsked(dim) || free.filter(isAsked).length < 2;
  const effects = sweep.effects.find(({ measure }) => measure === view.measure)?.axes ?? [];
  const strongest = effects.filter(({ isSure }) => isSure).slice(0, 2).map((axis) => axis.name);
  const isStated = Boolean(view.question?.isStated);
  const mattersMost = (dim) => !isStated && free.length > 2 && strongest.includes(name(dim));
  const usualAlong = first(
    free,
    (dim) => name(dim) !== get("colour"),
    (dim) => Boolean(isCurve(view.dims[dim]) || (view.by && view.dims[dim].isOwn)),
    (dim) => view.dims[dim].isOwn && !isStated,
    mattersMost,
    mayRunAlong,
    isTrend,
    isAsked,
    size,
  );
  const along = pick("along", free, name, usualAlong), rest = free.filter((dim) => dim !== along);
  const usualColour = first(
    rest,
    (dim) => isAsked(dim) && isStated,
    (dim) => size(dim) <= MOST_COLOURS,
    (dim) => view.dims[dim].isOwn,
    (dim) => isAsked(dim) && view.dims.some(isCurve),
    mattersMost,
    isAsked,
    (dim) => !view.dims[dim].isScale,
    size,
  );
  return { along, colour: pick("colour", [-1, ...rest], name, usualColour) };
}

/** Each thing that labels can be left out of: a dimension in view, or one of a sample's settings. */
function readFilters({ pickAll }, view, shown) {
  const askedOut = (name) => {
    const at = OPENING.dims.findIndex((dim) => dim.name === name);
    return new Set(OPENING.question?.out[at]?.map((place) => OPENING.dims[at].labels[place]));
  };
  return shown.filter((dim) => !isCurve(view.dims[dim])).flatMap((dim) =>
    [...view.dims[dim].settings?.filter((each) => sizeOf(each) > 1) ?? [], view.dims[dim]].map((of) => {
      const usual = askedOut(of.name), key = `out.${of.name}`;
      const out = pickAll(key, of.labels, [...of.labels.keys()].filter((at) => usual.has(of.labels[at])));
      return { dim, of, key, out: new Set(out) };
    })
  );
}

export const contestName = (view, { among }) => among.map((dim) => view.dims[dim].name).join(" and ");

function readContest({ pick }, view, along, colour) {
  const contests = view.contests.filter(({ among }) => among.every((dim) => [along, colour].includes(dim)));
  const over = (dims) => contests.find(({ among }) => `${among}` === `${dims.toSorted((a, b) => a - b)}`);
  const [one, other] = view.dims[along]?.isScale ? [colour, along] : [along, colour];
  const usual = over(view.question?.among ?? []) ?? over([one]) ?? over([other]);
  return { contests, contest: pick("among", contests, (each) => contestName(view, each), usual) };
}

function stateOf(asked) {
  const reader = readerOf(asked), { pick, unknown } = reader, view = readView(reader);
  const { along, colour } = readLayout(reader, view), shown = [along, colour].filter((dim) => dim >= 0);
  const label = (key, { labels }, otherwise) => pick(key, [...labels.keys()], (at) => labels[at], otherwise);
  const at = view.dims.map((dim) => label(`at.${dim.name}`, dim, 0));
  const found = view.dims.map((dim, n) => shown.includes(n) ? label(`find.${dim.name}`, dim, -1) : -1);
  const filters = readFilters(reader, view, shown);
  const kept = view.dims.map(({ labels }, dim) => {
    const own = filters.filter((filter) => filter.dim === dim);
    return [...labels.keys()].filter((place) =>
      !own.some(({ of, out }) => out.has(of.levels?.[place] ?? place))
    );
  });
  let forms = colour < 0 ? ["chart"] : ["chart", "heat map"];
  if (kept[colour]?.length > MOST_COLOURS) forms = ["heat map"];
  const form = pick("form", forms, String, forms[0]);
  const isAskedGoal = view.measure === OPENING.measure && view.goals.includes(OPENING.goals[0]);
  const goal = pick("goal", view.goals, String, isAskedGoal ? OPENING.goals[0] : view.goals[0]);
  // A sample's cells stand along one of their settings, or else in order of value.
  const settings = form === "chart" ? view.dims[along]?.settings?.filter((each) => sizeOf(each) > 1) : [];
  const names = settings?.map(({ name }) => name) ?? [];
  const isCrowded = names.length > 0 && kept[along].length > MOST_RANKED_UNASKED && !view.question?.isStated;
  const isRanked = view.question?.isStated && view.dims[along]?.settings && goal !== "closest";
  const placedBy = pick("placed", ["", ...names], String, isCrowded ? names[0] : "");
  return {
    ...{ view, along, colour, shown, at, found, filters, kept, forms, form, goal, unknown },
    ...readContest(reader, view, along, colour),
    settings: settings ?? [],
    placed: settings?.find(({ name }) => name === placedBy),
    sort: asked.get("sort") ?? (isRanked ? `${goal === "lowest" ? "" : "-"}${view.column}` : ""),
    page: Math.max(0, Number.parseInt(asked.get("page")) || 0),
    learningCell: asked.get("practised"),
  };
}

export const readAddress = () => stateOf(new URLSearchParams(location.hash.slice(1)));

function dropUnknown(asked) {
  for (const [key, value] of stateOf(asked).unknown) {
    const others = asked.getAll(key).filter((each) => each !== value);
    asked.delete(key);
    others.forEach((each) => asked.append(key, each));
  }
}

/** Another view keeps the layout, unless it brings a curve or groups, which then run along the chart. */
function keepLayout(asked, { view, along, colour }) {
  const next = stateOf(asked).view, nameIn = (dim) => view.dims[dim]?.name ?? "";
  const isNew = ({ name }) => !view.dims.some((dim) => dim.name === name && sizeOf(dim) > 1);
  const added = freeDims(next).map((dim) => next.dims[dim]).filter(isNew);
  const curve = added.find((dim) => isCurve(dim) || (next.by && dim.isOwn));
  const isStillThere = (dim) => freeDims(next).some((each) => next.dims[each].name === nameIn(dim));
  if (curve) {
    asked.delete("along");
    if (!isStillThere(colour)) asked.delete("colour");
  } else if (!added.length && isStillThere(along)) {
    asked.set("along", nameIn(along));
    if (colour < 0 || isStillThere(colour)) asked.set("colour", nameIn(colour));
  }
}

/** A change keeps every other choice that it has not made impossible. A list gives a key several values. */
export function changeAddress(key, value) {
  const asked = new URLSearchParams(location.hash.slice(1));
  dropUnknown(asked);
  const state = stateOf(asked), { view, along, colour } = state;
  asked.set("measure", view.measure);
  if (key === "along" || key === "colour") {
    const [was, other] = [along, colour].map((dim) => view.dims[dim]?.name ?? "");
    asked.set("along", was);
    asked.set("colour", key === "along" && value === other ? was : other);
  }
  asked.delete(key);
  [value].flat().forEach((each) => asked.append(key, each));
  if (key !== "page") asked.delete("page");
  if (key === "by") asked.delete("show");
  if (["measure", "show", "by"].includes(key)) keepLayout(asked, state);
  dropUnknown(asked);
  location.hash = asked.toString();
}
