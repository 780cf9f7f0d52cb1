// Making the document's elements. Users' text only ever becomes a text node.

const byId = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const button = (text, onclick, className = "") =>
  element("button", { onclick, className, dir: "auto" }, text);
const minor = (text, tag = "span") => element(tag, { className: "minor" }, text);
const usersText = (text, className = "") => element("bdi", { className }, text);

function swatch(color) {
  return (
    color !== undefined && element("span", { className: "swatch", style: `background: ${cssColor(color)}` })
  );
}

/** An item of a list: a button with a name, and what stands before and after it. */
function listItem(name, onclick, before, after) {
  const text = element("span", { className: "name", dir: "auto" }, name);
  return element("li", {}, element("button", { onclick }, before, text, after));
}

/** Replace what an element holds. If that had the focus, it goes to `heir`. */
function refill(box, children, heir = box) {
  const hadFocus = box.contains(document.activeElement);
  box.replaceChildren(...children.filter(Boolean));
  if (hadFocus) heir.focus({ preventScroll: true });
}
