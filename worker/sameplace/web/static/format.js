const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const regions = new Intl.DisplayNames("en", { type: "region" });

const known = (format) => (value) => (value == null ? "–" : format(value));

export const count = known(whole.format);
export const compact = known(short.format);
export const rate = known((value) => (value < 10 ? short.format(value.toFixed(2)) : whole.format(value)));
export const percent = known((share) => `${short.format((100 * share).toFixed(1))}%`);
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const words = (name) => name.replaceAll("_", " ").replace("json", "JSON").replace("utf8", "UTF-8");
export const country = (code) => (/^[A-Z]{2}$/.test(code) ? regions.of(code) : "Unknown");

export const duration = known((seconds) => {
  if (seconds < 1) return `${short.format((1000 * seconds).toFixed(1))} ms`;
  return seconds < 1000 ? `${short.format(seconds)} s` : `${whole.format(seconds / 60)} min`;
});

export const bytes = known((size) => {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, size)) / 3));
  return `${short.format(size / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
});

export const day = (seconds) => new Date(1000 * seconds).toLocaleDateString([], { weekday: "short" });

export function clock(seconds, timeStyle = "short") {
  return new Date(1000 * seconds).toLocaleTimeString([], { timeStyle, hourCycle: "h23" });
}
