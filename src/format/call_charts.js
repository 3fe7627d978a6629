/* The charts of regions' single calls, and of results over time. They use the helpers of charts.js, which follows
 * this file in the page's one script. */
"use strict";

const MOST_ROWS = 24; // any other region is drawn once it is chosen
const MOST_TIME_COLUMNS = 300;
const A_TIME = { dimension: "time" };

function firstFewAndChosen(results, chosen) {
  const shown = results.slice(0, MOST_ROWS);
  return results.includes(chosen) && !shown.includes(chosen) ? [chosen, ...shown] : shown;
}

// Each power of two has 16 buckets, and none is narrower than 4 ns.
function bucketEnd(from) {
  return from + Math.max(4, 2 ** (Math.floor(Math.log2(from)) - 4));
}

// Both scales are logarithmic, so that one stalled call shows beside a million quick ones.
function drawCallHistogram(box, region, placeOf) {
  const { from_ns, calls } = region.histogram;
  const tallest = Math.log(1 + Math.max(...calls));

  from_ns.forEach((from, index) => {
    const left = placeOf(from);
    const bar = add(box, "div", from > region.per_call.p99_ns ? "tail" : "");
    const height = 100 * Math.log(1 + calls[index]) / tallest;
    bar.style.cssText = `left:${left}%;width:${placeOf(bucketEnd(from)) - left}%;height:${height}%`;
    bar.title = `${calls[index].toLocaleString("en-US")} from ${quantityText(from, A_TIME)}`;
  });
}

function drawCallTimes(box, regions, chosen) {
  const repeated = regions.filter(region => region.histogram && region.per_call && region.calls > 1);
  const shown = firstFewAndChosen(repeated, chosen);
  box.replaceChildren();
  if (!shown.length) return;

  // The axis runs from one power of ten to another.
  const logOf = nanoseconds => Math.log10(Math.max(nanoseconds, 1));
  const first = Math.floor(Math.min(...shown.map(region => logOf(region.histogram.from_ns[0]))));
  const last = Math.ceil(Math.max(...shown.map(region => logOf(bucketEnd(region.histogram.from_ns.at(-1))))));
  const placeOf = nanoseconds => 100 * (logOf(nanoseconds) - first) / (last - first);

  add(box, "h2", "", "Time of a call");
  add(box, "p", "faint", "Both scales are logarithmic. Calls beyond the p99 are marked.");
  const rows = add(box, "div", "rows");
  for (const region of shown) {
    add(rows, "span", region === chosen ? "strong" : "", region.path.join(" / "));
    drawCallHistogram(add(rows, "div", "histogram"), region, placeOf);
    add(rows, "span", "number faint", `max ${quantityText(region.per_call.max_ns, A_TIME)}`);
  }

  add(rows, "span");
  const axis = add(rows, "div", "axis");
  for (let power = first; power <= last; power++) {
    const label = add(axis, "span", "tick", quantityText(10 ** power, A_TIME).replace(/\.0+/, ""));
    label.style.left = `${placeOf(10 ** power)}%`;
  }
}

// A bar for each interval. Of very many, each bar is the highest of those that end within it.
function drawOverTime(box, result, values, most, className) {
  const ends = data.interval_ends_ns;
  const whole = ends.at(-1);
  const bars = new Map();
  result.over_time.intervals.forEach((interval, index) => {
    if (values[index] === null) return;

    let [start, end] = [ends[interval - 1] ?? 0, ends[interval]];
    if (ends.length > MOST_TIME_COLUMNS) {
      const column = Math.ceil(end / whole * MOST_TIME_COLUMNS);
      [start, end] = [column - 1, column].map(edge => edge * whole / MOST_TIME_COLUMNS);
    }
    bars.set(start, { end, value: Math.max(values[index], bars.get(start)?.value ?? 0) });
  });

  for (const [start, { end, value }] of bars) {
    const bar = add(box, "div", className);
    bar.style.cssText = `left:${100 * start / whole}%;width:${100 * (end - start) / whole}%;height:${100 * value / most}%`;
    bar.title = `up to ${quantityText(end, A_TIME)}`;
  }
}

// `seriesOf` gives a result's figure and its [values, class] pairs, of which the first is the highest.
function drawTimelines(box, title, results, seriesOf) {
  const drawn = results.map(result => [result, seriesOf(result)]).filter(([, { series }]) => series[0][0]?.some(Boolean));
  if (!drawn.length) return;

  add(box, "h2", "", title);
  const rows = add(box, "div", "rows");
  for (const [result, { figure, series }] of drawn) {
    const most = series[0][0].reduce((largest, value) => Math.max(largest, value), 0);
    add(rows, "span", "", result.path.join(" / "));
    const chart = add(rows, "div", "histogram");
    for (const [values, className] of series) drawOverTime(chart, result, values, most, className);
    add(rows, "span", "number faint", `up to ${quantityText(most, figure)}`);
  }

  add(rows, "span");
  const axis = add(rows, "div", "axis");
  const whole = data.interval_ends_ns.at(-1);
  for (const text of ["0", quantityText(whole / 2, A_TIME), quantityText(whole, A_TIME)]) add(axis, "span", "", text);
}

function drawResultsOverTime(box, results, chosen, event) {
  const shown = firstFewAndChosen(results.filter(result => result.over_time), chosen);
  box.replaceChildren();

  drawTimelines(box, "Time of a call over time: the slowest, p99 and median", shown, ({ over_time }) => ({
    figure: A_TIME,
    series: [[over_time.max_ns, "tail"], [over_time.p99_ns, "old"], [over_time.median_ns, ""]],
  }));

  drawTimelines(box, `In each interval: ${event}`, shown, result => {
    const figure = figureOf(result, event);
    const index = event === WALL_TIME ? 0 : 1 + result.events.indexOf(figure);
    return { figure, series: [[figure.value === null ? null : result.over_time.figures[index], ""]] };
  });
}
