export const $ = (selector, within = document) => within.querySelector(selector);

// Children that are strings become text nodes, so nothing from a conversation is ever parsed as markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
