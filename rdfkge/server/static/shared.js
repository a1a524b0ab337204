export const $ = (selector) => document.querySelector(selector);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const number = (value) => value.toLocaleString("en");

/** Strings among the children become text nodes, so no label is ever parsed as markup. */
export function element(tag, attributes = {}, ...children) {
  const [name, kind] = tag.split(":").reverse();
  const made = kind ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(key, value);
    else made.setAttribute(key, value);
  }
  made.append(...children);
  return made;
}

/** Only web addresses become links; an IRI could also be `javascript:`. */
export function linked(iri, label) {
  const text = element("bdi", { title: iri }, label);
  return /^https?:\/\//i.test(iri) ? element("a", { href: iri, target: "_blank", rel: "noreferrer" }, text) : text;
}

export async function request(path, options) {
  // A URL that holds a login cannot be fetched, and the browser already knows the login.
  const response = await fetch(new URL(path, location.origin + location.pathname), options).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function api(name, given = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(given) };
  return (await request(`api/${name}`, options)).json();
}

export function warn(message) {
  $("#alert").textContent = message ?? "";
  $("#alert").hidden = !message;
}
