// Talking to the program behind the page, and the sentences that it sends.

const address = new URLSearchParams(location.search);
const browserLanguage = navigator.language.startsWith("ko") ? "ko" : "en";
export const lang = ["en", "ko"].includes(address.get("lang")) ? address.get("lang") : browserLanguage;
export const settings = { sentences: {} };

/** Return the sentence app_NAME of wording/app.toml, with its {fields} filled in. */
export function say(name, values = {}) {
  const filled = (_, field) => (typeof values[field] === "number" ? number(values[field]) : values[field]);
  return settings.sentences[name].replace(/\{(\w+)\}/g, filled);
}

/** Write whole numbers in full, and others to about four digits. */
export function number(value) {
  const isWhole = Number.isInteger(value) || Math.abs(value) >= 1000;
  return value.toLocaleString(lang, isWhole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 });
}

/** Write a probability. No model is certain, so it never rounds to 0% or 100%. */
export function chance(share) {
  return share > 0.995 ? ">99%" : share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

/** Write a share of rows, or a score from 0 to 1, as a percentage. */
export function percent(share, digits = 0) {
  return `${(100 * share).toFixed(digits)}%`;
}

/** What this tab alone remembers. It outlasts Reload and Back. */
export const tabMemory = {
  get: (key) => JSON.parse(sessionStorage.getItem(key)),
  set(key, value) {
    try {
      sessionStorage.setItem(key, JSON.stringify(value));
    } catch {
      sessionStorage.removeItem(key); // it is too large to keep, and an older value would mislead
    }
  },
};

/** Something that the user should be told. `column` names the field that it is about, if any. */
export class Problem extends Error {
  constructor(text, column, isRefusal = false) {
    super(text);
    this.isRefusal = isRefusal; // the program said no, so trying again would not help
    this.column = column;
  }
}

export function url(path, query = {}) {
  return `${path}?${new URLSearchParams({ ...query, token: address.get("token"), lang })}`;
}

async function request(method, path, body, query) {
  const response = await fetch(url(path, query), { method, body }).catch(() => {
    throw new Problem(say("no_connection"));
  });
  if (response.ok) return response;
  if (response.status === 403) throw new Problem(say("wrong_address"));
  const refusal = await response.json().catch(() => ({}));
  throw new Problem(refusal.problem ?? say("unexpected"), refusal.column, true);
}

export async function call(method, path, content, query) {
  return (await request(method, path, content && JSON.stringify(content), query)).json();
}

export async function upload(method, path, file) {
  if (file.size > settings.upload_bytes) throw new Problem(say("too_large"));
  return (await request(method, path, file, { name: file.name })).json();
}

/** Fetch a file before saving it, so that a refusal can be shown on the page. */
export async function download(path) {
  const response = await request("GET", path);
  const [, encoded, plain] = response.headers.get("content-disposition").match(/utf-8''(.*)|"(.*)"/);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = plain ?? decodeURIComponent(encoded);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
