// Quantities for people, as the text report writes them: three digits and a unit.

/** Null where it was not measured. */
export type Value = number | null | undefined;
export type Format = (value: Value) => string;

export const UNMEASURED = "–";

export function isMeasured(value: Value): value is number {
  return value != null && Number.isFinite(value);
}

function format(write: (value: number) => string): Format {
  return (value) => {
    if (!isMeasured(value)) return UNMEASURED;
    return value < 0 ? `−${write(-value)}` : write(value);
  };
}

function threeDigits(value: number): string {
  return value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

function scaled(value: number, step: number, units: string[]): string {
  let unit = 0;
  for (; value >= step - 0.5 && unit < units.length - 1; unit++) value /= step;
  const whole = Number.isInteger(value) && (unit === 0 || step === 1024);
  return `${whole ? value : threeDigits(value)} ${units[unit]}`.trim();
}

const grouping = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export const seconds = format((value) =>
  value === 0 ? "0 s" : scaled(value * 1e9, 1000, ["ns", "µs", "ms", "s"]),
);

/** As `seconds`, but with minutes and hours. */
export const duration = format((value) => {
  if (value < 100) return seconds(value);
  const [large, small, unit] = value < 3599.5 ? ["min", "s", 1] : ["h", "min", 60];
  const whole = Math.round(value / unit);
  return `${Math.floor(whole / 60)} ${large} ${String(whole % 60).padStart(2, "0")} ${small}`;
});

/** Traffic, in powers of 1000. */
export const bytes = format((value) => scaled(value, 1000, ["B", "kB", "MB", "GB", "TB", "PB"]));

/** Memory and size buckets, in powers of 1024. */
export const binaryBytes = format((value) =>
  scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]),
);

export const byteRate = format((value) => `${bytes(value)}/s`);
export const exact = format((value) => grouping.format(value));

/** Any number without a unit. */
export const number = format((value) =>
  Number.isInteger(value) || value >= 1000 ? exact(value) : String(Number(value.toPrecision(3))),
);

export const count = format((value) =>
  value < 1e6 ? number(value) : scaled(value, 1000, ["", "k", "M", "G", "T", "P"]),
);

export const rate = format((value) => `${count(value)}/s`);

/** Of a fraction: 0.125 is 12.5%. */
export const percent = format((value) => {
  if (value > 0 && value < 0.0005) return "<0.1%";
  return `${(value * 100).toFixed(value === 0 || value >= 0.9995 ? 0 : 1)}%`;
});

/** Of a number that already counts hundredths. */
export const percentage = format((value) => percent(value / 100));

/** Of seconds since the epoch. */
export const date = format((value) => {
  const time = new Date(value * 1000);
  if (Number.isNaN(time.getTime())) return UNMEASURED;
  return `${time.toISOString().slice(0, 19).replace("T", " ")} UTC`;
});

/** For changes: "+1.50 s". */
export function signed(plain: Format): Format {
  return (value) => (isMeasured(value) && value > 0 ? "+" : "") + plain(value);
}

/** For an axis's round numbers: "1.5 s" instead of "1.50 s". */
export function trimmed(plain: Format): Format {
  return (value) => plain(value).replace(/(\.\d*?[1-9])0+\b|\.0+\b/, "$1");
}

/** "1 rank", "1,024 ranks". */
export function counted(amount: number, noun: string, plural = `${noun}s`): string {
  return `${exact(amount)} ${amount === 1 ? noun : plural}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A JSON key as a heading. */
export function heading(key: string): string {
  return capitalised(key.replace(/[_-]/g, " ")).replace(
    /\b(mpi|gpu|cpu|rma|nccl|pid|nvml|io)(s?)\b/gi,
    (_, word: string, plural: string) => word.toUpperCase().replace(/^IO$/, "I/O") + plural,
  );
}

/** The last part of a path. */
export function baseName(path: string): string {
  return path.split("/").findLast(Boolean) ?? path;
}

/** Null if either was not measured, or `whole` is 0. */
export function ratio(part: Value, whole: Value): number | null {
  return isMeasured(part) && whole ? part / whole : null;
}

/** With a capital and a full stop. */
export function sentence(text: string): string {
  return capitalised(text).replace(/\.?$/, ".");
}
