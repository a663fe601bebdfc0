// Puts what two agents are told side by side. Each text comes from that agent's own page.

async function linesAt(url) {
  const response = await fetch(`../../${url}`);
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return (page.querySelector(".mk-context")?.textContent ?? "").split("\n");
}

function draw(box, lines, others) {
  const shared = new Set(others);
  box.replaceChildren();
  for (const line of lines) {
    const isOwn = line.trim() && !shared.has(line);
    box.append(isOwn ? Object.assign(document.createElement("ins"), { textContent: line }) : `${line}\n`);
  }
}

export function sideBySide(form) {
  const choices = [...form.querySelectorAll("select")];
  const boxes = form.querySelectorAll(".mk-context");
  const asked = new URLSearchParams(location.search);
  for (const choice of choices) {
    if ([...choice.options].some((option) => option.value === asked.get(choice.name))) choice.value = asked.get(choice.name);
  }

  async function show() {
    const urls = choices.map((choice) => choice.value);
    const texts = await Promise.all(urls.map(linesAt)).catch(() => urls.map(() => ["It could not be loaded."]));
    if (urls.some((url, side) => url !== choices[side].value)) return;
    boxes.forEach((box, side) => draw(box, texts[side], texts[1 - side]));
  }

  form.onchange = () => {
    history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
    show();
  };
  form.hidden = false;
  show();
}
