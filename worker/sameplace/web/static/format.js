const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const date = new Intl.DateTimeFormat([], { weekday: "short", day: "numeric", month: "short" });
const regions = new Intl.DisplayNames("en", { type: "region" });
const TEXT_FIELDS = ["address", "street", "number", "unit", "postcode", "city", "province", "country"];

const known = (format) => (value) => (value == null ? "–" : format(value));

export const count = known(whole.format);
export const compact = known(short.format);
export const rate = known((value) => (value < 10 ? short.format(value.toPrecision(2)) : whole.format(value)));
export const percent = known((share) => `${short.format((100 * share).toFixed(1))}%`);
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const words = (name) => name.replaceAll("_", " ").replace("json", "JSON").replace("utf8", "UTF-8");
export const country = (code) => (/^[A-Z]{2}$/.test(code) ? regions.of(code) : "Unknown");

export const durationUnit = (seconds) => (seconds < 120 ? 1 : seconds < 7200 ? 60 : 3600);
export const duration = known((seconds) => {
  if (seconds < 1) return `${short.format((1000 * seconds).toFixed(1))} ms`;
  const unit = durationUnit(seconds);
  return `${short.format(seconds / unit)} ${{ 1: "s", 60: "min", 3600: "h" }[unit]}`;
});

export const bytes = known((size) => {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, size)) / 3));
  return `${short.format(size / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
});

export const length = (metres) => (metres < 1000 ? `${whole.format(metres)} m` : `${whole.format(metres / 1000)} km`);
export const sourceText = (source) => TEXT_FIELDS.flatMap((field) => source[field] ?? []).join(", ");

export const dateAndTime = (iso) => new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });
export const age = (seconds) => (seconds < 120 ? `${Math.max(0, Math.floor(seconds))} s` : duration(60 * Math.floor(seconds / 60)));
export const day = (seconds) => date.format(1000 * seconds);
export const moment = (seconds, timeStyle) => `${day(seconds)} ${clock(seconds, timeStyle)}`;

export function clock(seconds, timeStyle = "short") {
  return new Date(1000 * seconds).toLocaleTimeString([], { timeStyle, hourCycle: "h23" });
}
