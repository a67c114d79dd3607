// Every page is built with these, so text from the server only ever becomes a text node.

const givenProperties = new WeakMap();

export function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    const { style, ...properties } = children.shift();
    Object.assign(node, properties);
    Object.assign(node.style, style);
    givenProperties.set(node, properties);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, ...children);
}

export const keyed = (key, node) => Object.assign(node, { key });

// As `fill`, but keeps the nodes that are there, and with them focus, scrolling, a selection and a touch under way.
// Siblings that may come, go or change places must be `keyed`. Handlers find their node through `currentTarget`.
export function update(node, ...children) {
  const focused = document.activeElement;
  updateChildren(node, fill(el(""), children));
  if (focused !== document.activeElement) focused.focus({ preventScroll: true }); // a node that moves loses it
}

function updateChildren(node, model) {
  const unused = [...node.childNodes];
  const wanted = [...model.childNodes].map((fresh) => {
    const index = unused.findIndex((old) => old.nodeName === fresh.nodeName && old.key === fresh.key);
    return index < 0 ? fresh : updated(unused.splice(index, 1)[0], fresh);
  });
  for (const old of unused) old.remove();
  wanted.forEach((child, index) => child === node.childNodes[index] || node.insertBefore(child, node.childNodes[index] ?? null));
}

function updated(node, model) {
  if (node instanceof Text) {
    if (node.data !== model.data) node.data = model.data;
    return node;
  }
  for (const name of node.getAttributeNames()) if (!model.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) === value) continue;
    if (name === "style") node.style.cssText = value; // the page's policy forbids setting the attribute
    else node.setAttribute(name, value);
  }
  for (const [name, value] of Object.entries(givenProperties.get(model) ?? {})) if (node[name] !== value) node[name] = value;
  updateChildren(node, model);
  return node;
}
