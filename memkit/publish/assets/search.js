// The search page, and the results under the header's box.
import { element, find } from "./results.js";

const [PAGE_SIZE, BOX_SIZE, PAUSE] = [10, 6, 120];

// Calls `search` when typing pauses. It is told how to ask whether a later call has overtaken it.
function follow(form, list, search, onInput) {
  let [timer, latest] = [0, 0];
  const run = () => {
    const mine = ++latest;
    return search(() => mine === latest);
  };
  form.addEventListener("input", () => {
    onInput?.();
    clearTimeout(timer);
    timer = setTimeout(run, PAUSE);
  });
  addEventListener("keydown", (event) => {
    const stops = [form.elements.q, ...list.querySelectorAll("a")];
    const at = stops.indexOf(document.activeElement);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || at < 0 || event.isComposing) return;
    event.preventDefault();
    stops[at + step]?.focus();
  });
  return run;
}

export function searchBox(form) {
  const input = form.elements.q;
  const panel = form.appendChild(element("div", "", { className: "mk-found md-typeset", hidden: true, tabIndex: -1 }));
  const [status, list, all] = [element("p", "", { role: "status" }), element("ul", "", { className: "mk-rows" }), element("a", "All results and filters")];
  panel.append(status, list, all);
  const run = follow(form, panel, async (isLatest) => {
    const text = input.value.trim();
    const found = text && (await find(text, {}, BOX_SIZE));
    if (!isLatest()) return;
    panel.hidden = !found;
    if (!found) return;
    status.textContent = found.summary;
    list.replaceChildren(...found.rows);
    all.href = `${form.action}?${new URLSearchParams({ q: text })}`;
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    input.focus();
    input.value = "";
    run();
  });
  run();
}

export async function searchPage(form) {
  const [status, list, more] = ["status", "results", "more"].map((name) => document.getElementById(`mk-search-${name}`));
  const selects = [...form.querySelectorAll("select")];
  // The history entry keeps how many results were shown and where, for the way back.
  let { shown = PAGE_SIZE, top } = history.state ?? {};
  const remember = (address) => history.replaceState({ shown, top: scrollY }, "", address);
  const asked = new URLSearchParams(location.search);
  let dropped = selects.filter(({ name, value }) => asked.get(name) && !value).map(({ name }) => `This site has no ${name} “${asked.get(name)}”, so that filter is off.`);
  const run = follow(form, list, async (isLatest) => {
    const text = form.elements.q.value.trim();
    const filters = Object.fromEntries(selects.filter(({ value }) => value).map(({ name, value }) => [name, value]));
    const address = `${new URLSearchParams({ ...(text && { q: text }), ...filters })}`;
    remember(address ? `?${address}` : location.pathname);
    const found = address ? await find(text, filters, shown) : { rows: [], total: 0, summary: "Type words, an identifier, a “quoted phrase” or a question." };
    if (!isLatest()) return;
    status.textContent = [...dropped, found.summary].join(" ");
    list.replaceChildren(...found.rows);
    more.hidden = shown >= found.total;
    if (found.hasPages) form.elements.source.hidden = false;
    for (const select of selects) {
      const count = found.counts?.(select.name);
      for (const option of [...select.options].slice(1)) option.label = count ? `${option.text} (${count(option.value).toLocaleString("en")})` : option.text;
    }
  }, () => {
    shown = PAGE_SIZE;
    dropped = [];
  });
  form.addEventListener("submit", run);
  more.onclick = async () => {
    const before = list.children.length;
    shown = before + PAGE_SIZE;
    await run();
    list.children[before]?.querySelector("a").focus();
  };
  list.onclick = () => remember();
  await run();
  if (top) scrollTo(0, top);
}
