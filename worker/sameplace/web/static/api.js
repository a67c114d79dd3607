// The token travels in a header and never in a cookie, so no other site's page can make the browser send it.

export const STALE = 409; // the status of a decision that was made on an outdated page

const TOKEN = "sameplace-token";
const PATIENCE_MS = 15000;
const PROBE_MS = 2000;

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);
export const forgetToken = () => sessionStorage.removeItem(TOKEN);

export const get = (path, query) => request(query ? `${path}?${new URLSearchParams(query)}` : path, { signal: AbortSignal.timeout(PATIENCE_MS) });
export const post = (path, body) => request(path, { method: "POST", body: JSON.stringify(body) });

async function request(path, options) {
  const headers = { "Content-Type": "application/json" };
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem(TOKEN)}`;
  let response;
  try {
    response = await fetch(`v1/${path}`, { ...options, headers });
  } catch (error) {
    const storeHangs = error.name === "TimeoutError" && (await serverAnswers());
    throw new Error(storeHangs ? "the server runs, but its store (Redis or SQLite) does not answer" : "the server does not answer");
  }
  if (response.ok) return response.json();
  if (response.status === 401) dispatchEvent(new Event("tokenneeded"));
  const problem = await response.json().catch(() => ({}));
  const error = new Error(problem.error ?? problem.reason ?? `the server answered ${response.status}`);
  throw Object.assign(error, { status: response.status });
}

const serverAnswers = () => fetch("healthz", { signal: AbortSignal.timeout(PROBE_MS) }).then(({ ok }) => ok, () => false);
