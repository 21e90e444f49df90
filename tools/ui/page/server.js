// The requests that tools/ui/api.cpp answers. They are relative, and so carry the address's token.

const STOPPED = "faftrack has stopped. The keys so far are saved: start it again to go on.";

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => null);
  // A refusal means that another run, with another token, has the port now.
  if (!response || response.status === 403) throw new Error(STOPPED);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const json = async (path, options) => (await ask(path, options)).json();

// With `keepalive`, a change arrives even if the tab closes at once. It allows only 64 kB.
export function post(path, content = {}) {
  const body = JSON.stringify(content);
  const headers = { "Content-Type": "application/json" };
  return json(path, { method: "POST", headers, body, keepalive: body.length < 16000 });
}

export const input = () => json("input");
// Null if it is still that version.
export const state = (version = "") => json(`state?known=${version}`);
export const boxes = (frame) => json(`boxes?frame=${frame}`);

// `kind` is "picture", or "glimpse" for a frame near it that is quick to decode. A picture is null
// if it gave way to a glimpse.
export async function picture(kind, frame) {
  const response = await ask(`${kind}?frame=${frame}`);
  return response.status === 204 ? null : createImageBitmap(await response.blob());
}
