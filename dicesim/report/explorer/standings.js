// Looks up each option's place. With all the options, Python has found it. With some left out, it follows from
// Python's tables of who beats whom (core/statistics/subsets.py), so no margin is worked out here.

import { flatIndex, sizeOf, sweep } from "./data.js";

const IS_UNRUN = 1, HAS_VALUE = 2, IS_COMMON = 4, NO_RIVAL = 255;

/** Each option of a contest, as the part of an estimate's index that it accounts for. */
function offsetsOf(view, dims, kept) {
  return dims.reduce((found, dim) => {
    const stride = view.dims.slice(dim + 1).reduce((size, later) => size * sizeOf(later), 1);
    const places = kept?.[dim] ?? [...view.dims[dim].labels.keys()];
    return found.flatMap(({ position, offset }) =>
      places.map((at) => ({ position: position * sizeOf(view.dims[dim]) + at, offset: offset + at * stride }))
    );
  }, [{ position: 0, offset: 0 }]);
}

/** Follows `Field` in rankings.py. */
function fieldOf({ view, goal }, table, first, offset, options) {
  const flags = table("flags"), flagged = (flag) => options.filter((o) => flags[first + o.position] & flag);
  const withValue = flagged(HAS_VALUE);
  const exactOf = (option) => view.arrays.exact[offset + option.offset];
  const isRare = !flagged(IS_COMMON).length && withValue.map(exactOf).some(Number.isNaN);
  let present = isRare ? options : flagged(HAS_VALUE | IS_UNRUN);
  if (table("areGroups")[0] && withValue.length) present = withValue;
  const sizes = present.map((option) => Math.abs(exactOf(option)));
  const leading = sizes.reduce((a, b) => goal === "lowest" ? Math.min(a, b) : Math.max(a, b), sizes[0]);
  const leastClear = table("leastClear");
  const isTruncated = leastClear && options.some(({ position }) => leading < leastClear[first + position]);
  return {
    present: present.map(({ position }) => position),
    isExact: !sizes.some(Number.isNaN) && !isTruncated,
  };
}

function exactLeaders(table, goal, first) {
  const name = goal === "lowest" ? "highest" : goal;
  let bottom = (at) => table(`${name}.bottom`)[first + at], top = (at) => table(`${name}.top`)[first + at];
  if (goal === "lowest") {
    const [low, high] = [bottom, top];
    [bottom, top] = [(at) => -high(at), (at) => -low(at)];
  }
  return (remaining) => {
    const bar = remaining.reduce((most, at) => Math.max(most, bottom(at)), -Infinity);
    return remaining.filter((at) => top(at) >= bar);
  };
}

/** Follows `Contest._beaten`. It gives null where the tables do not hold the strongest of those left. */
function trialLeaders(table, goal, { row, rows, count }, level) {
  const [rivals, order, wins] = ["rivals", "order", "wins"].map((part) => table(`${goal}.${part}`));
  const width = rivals.length / rows, start = (level * rows + row) * width;
  return (remaining) => {
    const isLeft = new Set(remaining), needed = Math.min(sweep.rivalsTried, remaining.length), tried = [];
    for (const rival of order.subarray(start, start + width)) {
      if (rival === NO_RIVAL || tried.length === needed) break;
      if (isLeft.has(rivals[row * width + rival])) tried.push(rival);
    }
    if (tried.length < needed && remaining.length > 1) return null;
    return remaining.filter((at) => !tried.some((rival) => wins[(row * width + rival) * count + at] > level));
  };
}

/** Gives the options in first place and then in second, as far as they are known. */
function firstPlaces(present, leadersOf) {
  const first = leadersOf(present), isFirst = new Set(first);
  return first ? [first, leadersOf(present.filter((at) => !isFirst.has(at)))] : [null, null];
}

/** Between two of the tables' levels, a place is known only if it is the same at both. */
function placesByTrials(table, goal, shape, present, pairs) {
  const levels = table("levels");
  if (!table(`${goal}.wins`)) return present.length > 1 ? [null, null] : [present, []];
  const [looser, stricter] = [levels.findLastIndex((n) => n <= pairs), levels.findIndex((n) => n >= pairs)]
    .map((level) => firstPlaces(present, trialLeaders(table, goal, shape, level)));
  const agree = (place) => `${looser[place]}` === `${stricter[place]}`;
  return agree(0) ? [looser[0], agree(1) ? looser[1] : null] : [null, null];
}

/** Gives a function from a contest's row to its places, when some options are left out. */
function subsetJudge(state, contest, others, count) {
  const { view, goal, kept } = state, number = view.contests.indexOf(contest);
  const table = (name) => view.subsets[`${number}.${name}`];
  if (!table("flags")) return () => null;
  const options = offsetsOf(view, contest.among, kept);
  const fields = offsetsOf(view, others).map(({ offset }, row) =>
    fieldOf(state, table, row * count, offset, options)
  );
  const entrants = fields.filter(({ isExact }) => !isExact).map(({ present }) => present.length);
  const pairs = Math.max(2, entrants.reduce((sum, size) => sum + size * (size - 1), 0));
  return (row) => {
    const { present, isExact } = fields[row];
    if (!present.length) return { isExact, placeOf: () => 0 };
    const [first, second] = isExact
      ? firstPlaces(present, exactLeaders(table, goal, row * count))
      : placesByTrials(table, goal, { row, rows: fields.length, count }, present, pairs);
    if (!first) return null;
    const places = new Map([...first.map((at) => [at, 1]), ...second?.map((at) => [at, 2]) ?? []]);
    return { isExact, placeOf: (position) => places.get(position) ?? 0 };
  };
}

function wholeJudge({ view, goal }, contest, count) {
  const array = (name) => view.arrays[`${view.contests.indexOf(contest)}.${goal}.${name}`];
  const [places, areExact] = [array("place"), array("isExact")];
  return (row) => ({
    isExact: Boolean(areExact[row]),
    placeOf: (position) => places[row * count + position],
  });
}

/** Splits the points into their contests, each with its first and second places if those are known. */
export function standingsOf(state, contest, points) {
  const { view, kept } = state, { among } = contest;
  const others = [...view.dims.keys()].filter((dim) => !among.includes(dim));
  const count = among.reduce((size, dim) => size * sizeOf(view.dims[dim]), 1);
  const isWhole = among.every((dim) => kept[dim].length === sizeOf(view.dims[dim]));
  const judge = isWhole ? wholeJudge(state, contest, count) : subsetJudge(state, contest, others, count);
  const byRow = new Map();
  for (const point of points) {
    const row = flatIndex(view, others, point.place);
    if (!byRow.has(row)) byRow.set(row, []);
    byRow.get(row).push(point);
  }
  return [...byRow].map(([row, options]) => {
    const judged = judge(row);
    if (!judged) return { options, isKnown: false };
    const inPlace = (place) =>
      options.filter((point) => judged.placeOf(flatIndex(view, among, point.place)) === place);
    return { options, isKnown: true, isExact: judged.isExact, first: inPlace(1), second: inPlace(2) };
  });
}
