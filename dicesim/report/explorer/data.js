// Unpacks what packing.py packed, and finds the numbers of a view.

const ARRAYS = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, float64: Float64Array };
const ALIGNMENT = 8;

function unpack(name) {
  const text = atob(document.getElementById(`packed-${name}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

async function unpackArrays(name) {
  if (!document.getElementById(`packed-${name}`)) return {};
  const buffer = await unpack(name).arrayBuffer(), length = new DataView(buffer).getUint32(0, true);
  const index = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, ALIGNMENT, length)));
  const arrays = {};
  let end = ALIGNMENT + length;
  for (const [key, type, size] of index) {
    const start = Math.ceil(end / ALIGNMENT) * ALIGNMENT;
    arrays[key] = new ARRAYS[type](buffer, start, size);
    end = start + arrays[key].byteLength;
  }
  return arrays;
}

export const sweep = await unpack("sweep").json();
export const views = await unpack("views").json();

export const settingOf = (setting, at) => setting.labels[setting.levels[at]];

// A sample's cells, and the combinations of several axes, are named by their settings.
for (const dim of views.flatMap((view) => view.dims).filter(({ settings }) => settings)) {
  const varied = dim.settings.filter(({ labels }) => labels.length > 1);
  dim.numbers = dim.labels?.map(Number);
  dim.labels = dim.settings[0].levels.map((_, at) => {
    const text = varied.map((each) => `${each.name}=${settingOf(each, at)}`).join(", ");
    return dim.isNumbered ? `${dim.numbers[at]} (${text})` : text;
  });
}

export async function load(view) {
  const number = views.indexOf(view);
  view.arrays ??= await unpackArrays(`view-${number}`);
  view.subsets ??= await unpackArrays(`subsets-${number}`);
}

export const sizeOf = (dim) => dim.labels.length;
export const numberAt = (dim, at) => dim.numbers?.[at] ?? Number(dim.labels[at]);

/** The position of a place in an array whose dimensions are these of the view's. */
export const flatIndex = (view, dims, place) =>
  dims.reduce((sum, dim) => sum * sizeOf(view.dims[dim]) + place[dim], 0);

/** A list for each colour, of the points along the chart. `along` and `colour` are -1 for none. */
export function pointsOf({ view, along, colour, at, kept }) {
  const { value, low, high, exact, trials, cell, share } = view.arrays, every = [...view.dims.keys()];
  const places = (dim) => dim < 0 ? [0] : kept[dim];
  const columns = places(along);
  if (!columns.length) return [];
  return places(colour).map((row) =>
    columns.map((column) => {
      const place = at.map((fixed, dim) => dim === along ? column : dim === colour ? row : fixed);
      const index = flatIndex(view, every, place);
      return {
        place,
        index,
        cell: cell[index],
        value: value[index],
        exact: exact[index],
        low: low[index],
        high: high[index],
        known: Number.isNaN(exact[index]) ? value[index] : exact[index],
        trials: trials[index],
        share: share?.[index],
        mark: sweep.marks[cell[index]] ?? "",
      };
    })
  );
}

export const titleOf = (dim) => dim.title ?? (dim.name === "threshold" ? "N" : dim.name);
export const settingText = (dim, at) =>
  dim.settings ? nameOf(dim, at) : `${titleOf(dim)} = ${dim.labels[at]}`;

/** A bare number or `true` would say nothing in a sentence. */
export function nameOf(dim, at) {
  const label = dim.labels[at];
  if (dim.settings) return dim.isNumbered ? `${dim.name} ${label}` : `(${label})`;
  return dim.isScale || /^(true|false|\d+)$/.test(label) ? settingText(dim, at) : label;
}

export const countText = (count) => count.toLocaleString("en");

export function listed(words, conjunction = "and", most = 6) {
  const more = words.length - most;
  const shown = more > 0 ? [...words.slice(0, most), `${countText(more)} more`] : words;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} ${conjunction} ${shown.at(-1)}` : shown[0];
}

const PLAIN = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 6,
  roundingPriority: "morePrecision",
  maximumFractionDigits: 1,
});

const SMALL_CHANCE = 1e-4, LEAST_WRITTEN_OUT = 1e-12;
const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const MILLIONS = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 3,
  notation: "compact",
  compactDisplay: "long",
});

function smallChanceText(chance) {
  if (chance < LEAST_WRITTEN_OUT) return `1 in ${(1 / chance).toExponential(2).replace("e+", " × 10^")}`;
  const many = (chance > 1e-6 ? THREE_DIGITS : MILLIONS).format(1 / chance);
  return `${THREE_DIGITS.format(100 * chance)}%, or 1 in ${many}`;
}

export function numberText(view, number) {
  if (Number.isNaN(number)) return "–";
  if (view.isChance && number > 0 && number < SMALL_CHANCE) return smallChanceText(number);
  const shown = view.isChance ? 100 * number : number + 0;
  const isExtreme = shown && Number.isFinite(shown) && (Math.abs(shown) < 1e-4 || Math.abs(shown) >= 1e15);
  return (isExtreme ? shown.toExponential(5) : PLAIN.format(shown)) + (view.isChance ? "%" : "");
}

/** Text is only ever added as text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const byId = (id) => document.getElementById(id);
