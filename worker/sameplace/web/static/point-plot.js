// Points on a bare plane with north up and a scale. There is no map, as that would come from another host.

import { el, svg } from "./dom.js";
import { length } from "./format.js";

const [WIDTH, HEIGHT, MARGIN] = [260, 170, 24];
const METRES_A_DEGREE = 111195;
const LEAST_METRES = 20; // across, so that one spot does not look spread out
const MARKS = [
  { tone: "blue", sign: "●", draw: (x, y) => svg("circle", { cx: x, cy: y, r: 4 }) },
  { tone: "amber", sign: "□", draw: (x, y) => svg("rect", { x: x - 6, y: y - 6, width: 12, height: 12 }) },
];

// Each of the two series is `{name, points}`, and a point is [latitude, longitude].
export function pointPlot(series) {
  const origin = series.flatMap(({ points }) => points)[0];
  if (!origin) return null;
  const flat = series.map(({ points }) => points.map((point) => metresFrom(origin, point)));
  const [across, down] = [0, 1].map((axis) => extent(flat.flat().map((point) => point[axis])));
  const scale = Math.min((WIDTH - 2 * MARGIN) / across.size, (HEIGHT - 2 * MARGIN) / down.size);
  const place = ([east, north]) => [WIDTH / 2 + scale * (east - across.middle), HEIGHT / 2 - 6 - scale * (north - down.middle)];
  const bar = 10 ** Math.floor(Math.log10(WIDTH / 2 / scale));
  const label = series.map(({ name, points }) => `${name}: ${points[0]?.join(", ") ?? "no coordinates"}`);
  return el(
    "figure.points",
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "The records' points, north up" },
      flat.map((points, index) => svg("g", { class: MARKS[index].tone }, points.map((point) => MARKS[index].draw(...place(point))))),
      svg("path", { d: `M10,${HEIGHT - 14}v4h${bar * scale}v-4` }),
      svg("text", { x: 16 + bar * scale, y: HEIGHT - 8 }, length(bar)),
    ),
    el("figcaption.small", label.map((text, index) => el("", el(`span.sign.${MARKS[index].tone}`, { ariaHidden: true }, MARKS[index].sign), text))),
  );
}

function metresFrom([lat0, lon0], [lat, lon]) {
  const east = ((lon - lon0 + 540) % 360) - 180; // the short way round
  return [METRES_A_DEGREE * east * Math.cos((lat0 * Math.PI) / 180), METRES_A_DEGREE * (lat - lat0)];
}

function extent(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return { middle: (least + most) / 2, size: Math.max(LEAST_METRES, most - least) };
}
