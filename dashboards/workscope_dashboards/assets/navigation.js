// The URL is the whole state: links, menus and the search box change it, and the server answers with the page.

function go(address) {
  const url = new URL(address, location.href);
  if (url.href === location.href) return;
  if (url.pathname !== location.pathname) window.scrollTo(0, 0);
  history.pushState({}, "", url);
  window.dispatchEvent(new PopStateEvent("popstate"));
}

function choose(key, value) {
  const url = new URL(location.href);
  for (const name of [...url.searchParams.keys()]) {
    if (name.startsWith("page.")) url.searchParams.delete(name);
  }
  if (value) url.searchParams.set(key, value);
  else url.searchParams.delete(key);
  go(url);
}

// Dash also calls back when a control is merely drawn, so each control's id records the value it was drawn with.
function chosen(kind, read) {
  const context = window.dash_clientside.callback_context;
  if (context.triggered.length !== 1 || !context.triggered_id) return;
  const id = context.triggered_id;
  const value = read(context.triggered[0].value, id) ?? "";
  if (value !== id.shown) choose(id[kind], value);
}

window.dash_clientside = window.dash_clientside || {};
window.dash_clientside.workscope = {
  menu: () => chosen("menu", (value) => value),
  slider: () => chosen("slider", (place, id) => id.values.split(" ")[place]),
  search(text) {
    const asked = new URLSearchParams(location.search).get("q") ?? "";
    const typed = window.dash_clientside.callback_context.triggered_id === "search";
    if (typed && (text ?? "") !== asked) choose("q", text);
    return typed || (text ?? "") === asked ? window.dash_clientside.no_update : asked;
  },
};

function saveImage(plot) {
  const layout = structuredClone(plot.layout);
  const { file, title, source } = layout.meta;
  const [above, below] = [56, 64];
  const margin = plot._fullLayout._size;
  layout.margin = { l: margin.l + 24, r: margin.r + 24, t: margin.t + above, b: margin.b + below };
  layout.title = { text: title, x: 0.028, y: 1, yanchor: "top", pad: { t: 20 }, font: { size: 18, color: "#20262b" } };
  const place = { xref: "paper", yref: "paper", x: 0, y: 0, xshift: -margin.l, yshift: -margin.b - 12 };
  const credit = { ...place, xanchor: "left", yanchor: "top", align: "left", showarrow: false, font: { size: 11 } };
  layout.annotations = [...(layout.annotations ?? []), { ...credit, text: source }];
  const size = { width: 900, height: plot._fullLayout.height + above + below, scale: 2 };
  window.Plotly.downloadImage({ data: plot.data, layout }, { ...size, format: "png", filename: file });
}

document.addEventListener("click", (event) => {
  const plot = event.target.closest("button.save")?.closest("figure").querySelector(".js-plotly-plot");
  if (plot) saveImage(plot);

  const link = event.target.closest('a[href^="/"]:not(.save)');
  if (link && !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    go(link.href);
  }
});
