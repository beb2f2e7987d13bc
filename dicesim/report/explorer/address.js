// The view is kept in the address, by names and labels, so that a bookmark outlives a longer run.

import { cells, views } from "./data.js";

const MOST_COLOURS = 14, MOST_RANKED_UNASKED = 20;

export const freeDims = (view) => [...view.dims.keys()].filter((dim) => view.dims[dim].labels.length > 1);

/** What the address leaves open, or gets wrong, is chosen so that something is compared. */
export function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1)), unknown = [];
  const pick = (key, options, name, otherwise) => {
    const found = options.find((option) => name(option) === asked.get(key));
    if (found === undefined && asked.has(key)) {
      unknown.push(`${key.replace(/^at\./, "")} = ${asked.get(key)}`);
    }
    return found ?? otherwise;
  };
  const { measure } = pick("measure", views, (view) => view.measure, views[0]);
  const ofMeasure = views.filter((view) => view.measure === measure);
  const telling = ofMeasure.find((view) => freeDims(view).length) ?? ofMeasure[0];
  const view = pick("show", ofMeasure, (view) => view.show, telling);

  const free = freeDims(view), size = (dim) => view.dims[dim].labels.length;
  const nameOf = (dim) => dim < 0 ? "" : view.dims[dim].name;
  const bestOf = (dims, claim) =>
    dims.reduce((best, dim) => best < 0 || claim(dim) > claim(best) ? dim : best, -1);
  const isOwn = (dim) => dim >= view.dims.length - view.own.length;
  const along = pick(
    "along",
    free,
    nameOf,
    bestOf(free, (dim) => 1e7 * isOwn(dim) + 1e6 * (view.dims[dim].isScale && size(dim) > 2) + size(dim)),
  );
  const rest = free.filter((dim) => dim !== along);
  const colour = pick(
    "colour",
    [-1, ...rest],
    nameOf,
    bestOf(rest, (dim) => 1e7 * (size(dim) <= MOST_COLOURS) + 1e6 * !view.dims[dim].isScale + size(dim)),
  );
  const at = view.dims.map(({ name, labels }) => pick(`at.${name}`, [...labels.keys()], (n) => labels[n], 0));
  const forms = colour < 0 ? ["chart"] : size(colour) > MOST_COLOURS ? ["heat map"] : ["chart", "heat map"];
  const form = pick("form", forms, String, forms[0]);
  const goal = pick("goal", ["highest", "lowest"], String, "highest");
  // A sample's cells stand along one of their settings, or else in order of value.
  const canPlace = view.dims[along]?.isSample && form === "chart";
  const settings = canPlace ? cells.settings.filter(({ labels }) => labels.length > 1) : [];
  const names = settings.map(({ name }) => name);
  const usual = names.length && size(along) > MOST_RANKED_UNASKED ? names[0] : "";
  const placed = canPlace ? pick("by", ["", ...names], String, usual) : "";
  const by = settings.find(({ name }) => name === placed);
  return { view, along, colour, at, forms, form, goal, settings, by, sort: asked.get("sort") ?? "", unknown };
}

/** A change also drops the choices that it may have made impossible. */
export function changeAddress(state, key, value) {
  const asked = new URLSearchParams(location.hash.slice(1)), { view, along, colour } = state;
  const drop = (...keys) => keys.forEach((each) => asked.delete(each));
  if (state.unknown.length) drop(...asked.keys());
  asked.set("measure", view.measure);
  asked.set("show", view.show);
  if (key === "measure" || key === "show") {
    drop("show", "along", "colour", "form", "sort", ...view.own.map((dim) => `at.${dim.name}`));
  } else if (key === "along" || key === "colour") {
    const [was, other] = [along, colour].map((dim) => view.dims[dim]?.name ?? "");
    asked.set("along", was);
    asked.set("colour", key === "along" && value === other ? was : other);
    drop("form", "sort");
  }
  asked.set(key, value);
  location.hash = asked.toString();
}
