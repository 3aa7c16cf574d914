const [drop, preview, chooser, caption, key, note, again, labels, working, done, halt] =
  ["drop", "preview", "file", "name", "key", "status", "again", "labels", "working", "done", "stop"]
    .map(id => document.getElementById(id));
const [player, hint, typing, typed, marked] =
  ["player", "prompt", "typing", "text", "marked"].map(id => document.getElementById(id));
const [choosing, to, generate, saving, made] =
  ["choosing", "to", "generate", "saving", "made"].map(id => document.getElementById(id));
const takesText = SETTINGS.noun === "text";
let current, request;

function clear(text) {
  request?.abort();
  request = new AbortController();
  URL.revokeObjectURL(preview.src);
  preview.removeAttribute("src");
  preview.hidden = made.hidden = player.hidden = again.hidden = working.hidden = true;
  player.pause();
  marked.replaceChildren();
  caption.textContent = "";
  preview.parentNode.replaceChildren(preview);
  labels.replaceChildren();
  note.textContent = text;
}

function refuse(cause) {
  clear(cause);
  current = undefined;
}

function receive(transfer) {
  const entry = [...transfer.items].find(item => item.kind === "file")?.webkitGetAsEntry();
  if (transfer.files.length > 1) refuse(`That is ${transfer.files.length} files. Give one at a time.`);
  else if (entry?.isDirectory) refuse("That is a folder. Give one file from it.");
  else if (transfer.files.length) take(transfer.files[0]);
  else if (takesText) takeText(transfer.getData("text/plain"));
  else refuse(`That is a link or text. Save the ${SETTINGS.noun}, and give its file.`);
}

async function take(file) {
  if (!file) return;
  const megabytes = bytes => `${+(bytes / 1e6).toPrecision(3)} MB`;
  if (file.size > (SETTINGS.mostBytes ?? Infinity)) {
    refuse(`${file.name} has ${megabytes(file.size)}, and this server takes up to ${megabytes(SETTINGS.mostBytes)}.`);
  } else if (takesText) {
    const decoder = new TextDecoder("utf-8", {fatal: true});
    await file.arrayBuffer().then(bytes => takeText(decoder.decode(bytes)))
      .catch(() => refuse(`${file.name} is not UTF-8 text.`));
  } else {
    current = file;
    predictShown();
  }
}

function takeText(text) {
  typed.value = text;
  predictShown();
}

async function predictShown() {
  const text = typed.value, file = takesText ? new File([text], "") : current;
  if (!file) return;
  clear("Thinking…");
  caption.textContent = file.name;
  preview.src = URL.createObjectURL(file);
  if (SETTINGS.noun === "clip") Object.assign(player, {src: preview.src, hidden: false});
  const own = request;
  const answer = await ask(file, own.signal, share => {
    if (own !== request) return;
    working.hidden = false;
    if (share === null) done.removeAttribute("value");
    else done.value = share;
  });
  if (own === request) show(answer, text);  // or a later one has taken its place
}

function summary(answer) {
  if (answer.error) return answer.error;
  if (answer.image) return `${answer.size[1]} × ${answer.size[0]} pixels. Click the answer to save it.`;
  if (answer.embedding) return `An embedding of ${answer.embedding.length} numbers.`;
  if (answer.unsure) return "The model is unsure.";
  if (answer.labels) return answer.labels.length ? "" : "No class applies.";
  if (answer.boxes) return `Objects found: ${answer.boxes.length}.`;
  if (answer.spans) return `Spans found: ${answer.spans.length}.`;
  return answer.areas ? "Each class's share of the image:" : JSON.stringify(answer);
}

function show(answer, text) {
  working.hidden = true;
  again.hidden = !answer.error;
  note.textContent = summary(answer);
  if (answer.truncated) note.textContent += answer.boxes ? " There may be more." : ` The ${SETTINGS.noun}'s end was not read.`;
  if (answer.preview) {  // as the model saw it, in a format that every browser shows
    URL.revokeObjectURL(preview.src);
    preview.src = answer.preview.image;
  }
  if (answer.image) [saving.href, made.src, made.hidden] = [...Array(2).fill(`data:image/png;base64,${answer.image}`), false];
  if (answer.boxes) outline(answer.boxes, answer.preview?.size, request);
  if (answer.mask) tint(answer, request);
  const areas = answer.areas && answer.classes.map((name, id) => ({name, id, score: answer.areas[name]}))
    .filter(area => area.score).sort((a, b) => b.score - a.score);
  const names = namesOf(answer.spans ?? []);
  if (answer.spans && takesText) highlight(answer.spans, text, names);
  const spans = (answer.spans ?? []).map(({name, score, start, end, text}) => takesText
    ? {name: `${name}: ${text}`, score, id: names.indexOf(name)} : {name: `${name}, ${start} to ${end} s`, score});
  for (const {name, score, id} of [...answer.labels ?? answer.boxes ?? areas ?? [], ...spans]) {
    const row = labels.insertRow();
    if (id !== undefined) row.style.accentColor = colour(id);
    row.insertCell().textContent = name;
    row.insertCell().append(Object.assign(document.createElement("progress"), {value: score}));
    row.insertCell().textContent = `${(100 * score).toFixed(1)}%`;
  }
}

function namesOf(found) {
  return [...new Set(found.map(own => own.name))].sort();
}

function highlight(spans, text, names) {
  const characters = [...text];  // spans count an emoji as one, and a string as two
  let at = 0;
  for (const {name, start, end} of spans) {
    const mark = document.createElement("mark");
    mark.textContent = characters.slice(start, end).join("");
    mark.dataset.name = name;
    mark.style.setProperty("--colour", colour(names.indexOf(name)));
    marked.append(characters.slice(at, start).join(""), mark);
    at = end;
  }
  marked.append(characters.slice(at).join(""));
}

function colour(id) {
  return `hsl(${43 + 137.5 * id} 100% 60%)`;
}

async function tint({mask, classes}, own) {
  const ids = Object.assign(new Image(), {src: `data:image/png;base64,${mask}`});
  await Promise.all([ids.decode(), preview.decode()]).catch(() => {});
  if (own !== request || !preview.naturalWidth) return;
  const canvas = preview.parentNode.appendChild(document.createElement("canvas"));
  const scale = Math.min(1, 1024 / Math.max(ids.width, ids.height));
  const [width, height] = [canvas.width, canvas.height] = [ids.width, ids.height].map(side => Math.ceil(scale * side));
  const pen = canvas.getContext("2d", {willReadFrequently: true});
  const palette = classes.map((name, id) => {
    pen.fillStyle = colour(id);
    pen.fillRect(0, 0, 1, 1);
    return name === "background" ? [0, 0, 0, 0] : pen.getImageData(0, 0, 1, 1).data;
  });
  pen.imageSmoothingEnabled = false;  // a blend of two ids would be a third
  pen.drawImage(ids, 0, 0, width, height);
  const image = pen.getImageData(0, 0, width, height);
  for (let at = 0; at < image.data.length; at += 4) image.data.set(palette[image.data[at]] ?? [], at);
  pen.putImageData(image, 0, 0);
}

function fill(masks) {
  const [height, width] = masks[0].size, scale = Math.min(1, 1024 / Math.max(height, width));
  const canvas = preview.parentNode.appendChild(document.createElement("canvas"));
  [canvas.width, canvas.height] = [width, height].map(side => Math.ceil(scale * side));
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  for (const [number, {counts}] of [...masks.entries()].reverse()) {
    pen.fillStyle = colour(number);
    pen.beginPath();
    let at = 0;
    for (const [place, run] of runsOf(counts).entries()) {
      for (let y = at % height, x = (at - y) / height, left = place % 2 * run; left > 0; left -= height - y, y = 0, x++)
        pen.rect(x, y, 1, Math.min(left, height - y));
      at += run;
    }
    pen.fill();
  }
}

function runsOf(text) {  // COCO's RLE: five bits to a character, and differences from the fourth run on
  const runs = [];
  let number = 0, unit = 1;
  for (const code of [...text].map(character => character.charCodeAt() - 48)) {
    number += (code & 31) * unit;
    unit *= 32;
    if (code & 32) continue;
    runs.push(number - (code & 16 ? unit : 0) + (runs.length > 2 ? runs.at(-2) : 0));
    [number, unit] = [0, 1];
  }
  return runs;
}

async function outline(boxes, size, own) {
  await preview.decode().catch(() => {});  // a browser may not show this format
  if (own !== request || !preview.naturalWidth) return;
  const names = namesOf(boxes), [height, width] = size ?? [preview.naturalHeight, preview.naturalWidth];
  const across = x => `${100 * x / width}%`, down = y => `${100 * y / height}%`;
  if (boxes[0]?.mask) fill(boxes.map(box => box.mask));
  for (const {name, box: [x0, y0, x1, y1]} of boxes.toReversed()) {
    const frame = preview.parentNode.appendChild(document.createElement("div"));
    Object.assign(frame.style, {left: across(x0), top: down(y0), width: across(x1 - x0), height: down(y1 - y0)});
    frame.style.setProperty("--colour", colour(names.indexOf(name)));
    frame.appendChild(document.createElement("span")).textContent = name;
  }
}

preview.onload = preview.onerror = event => { preview.hidden = event.type === "error"; };
chooser.onchange = () => {
  take(chooser.files[0]);
  chooser.value = "";  // or choosing the same file again would go unnoticed
};
key.onchange = to.onchange = again.onclick = predictShown;
generate.onclick = () => take(new File([`${crypto.getRandomValues(new Uint32Array(1))}`], ""));
halt.onclick = () => {
  clear("Stopped.");
  again.hidden = false;
};
typed.oninput = () => {  // an answer is for the text that is shown
  const canRetry = !again.hidden;
  clear("");
  again.hidden = !canRetry;
};
document.onpaste = event => { if (![key, typed].includes(event.target)) receive(event.clipboardData); };
typing.onsubmit = event => {
  event.preventDefault();
  predictShown();
};
[typing.hidden, drop.hidden, generate.hidden] = [!takesText, takesText || SETTINGS.takesSeeds, !SETTINGS.takesSeeds];
to.append(...(SETTINGS.destinations ?? []).map(name => new Option(name, name)));
choosing.hidden = !to.length;
if (SETTINGS.noun === "clip") [hint.textContent, chooser.accept] = ["Drop a video here, or choose one.", "video/*"];
document.ondragover = event => { event.preventDefault(); drop.classList.add("over"); };
document.ondragleave = () => drop.classList.remove("over");
document.ondrop = event => {
  event.preventDefault();
  drop.classList.remove("over");
  receive(event.dataTransfer);
};
