// Runs model.onnx in the browser. `predict` takes a File or a Blob, and gives the answer.
const modelAddress = new URL("model.onnx", document.currentScript.src).href;
let loading;

async function predict(file, top = 5) {
  loading ??= ort.InferenceSession.create(modelAddress, {logSeverityLevel: 3})
    .catch(error => { loading = undefined; throw error; });
  const {rgb, size} = await decoded(file);
  const session = await loading;
  const integers = values => new ort.Tensor("int64", BigInt64Array.from(values, BigInt));
  const inputs = {photo: new ort.Tensor("uint8", rgb, [...size, 3]), size: integers(size), top: integers([top])};
  const outputs = await session.run(Object.fromEntries(session.inputNames.map(name => [name, inputs[name]])));

  const answer = {};
  for (const name of session.outputNames) {  // `labels.name` is the column `name` of the list `labels`
    const [key, field] = name.split("."), cells = cellsOf(name, outputs[name], size);
    if (field) {
      answer[key] ??= cells.map(() => ({}));
      cells.forEach((cell, row) => { answer[key][row][field] = cell; });
    } else if (name !== "truncated" || cells) answer[name] = cells;
  }
  if (answer.areas) answer.areas = Object.fromEntries(answer.classes.map((name, id) => [name, answer.areas[id]]));
  return answer;
}

function cellsOf(name, {data, dims}, size) {
  if (name === "mask") return asPng(data, dims);
  if (name === "boxes.mask") return new TextDecoder().decode(data).split(" ").slice(0, -1).map(counts => ({size, counts}));
  if (dims.length === 0) return Boolean(data[0]);
  if (dims.length === 1) return [...data];
  return Array.from({length: dims[0]}, (_, row) => [...data.subarray(row * dims[1], (row + 1) * dims[1])]);
}

// As the browser shows it: upright, with transparency on white.
async function decoded(file) {
  const image = await createImageBitmap(file)
    .catch(() => { throw new Error("This browser cannot read the file as an image."); });
  const {height, width} = image, pen = penFor(height, width);
  pen.fillStyle = "white";
  pen.fillRect(0, 0, width, height);
  pen.drawImage(image, 0, 0);
  const rgba = pen.getImageData(0, 0, width, height).data, rgb = new Uint8Array(3 * height * width);
  for (let from = 0, to = 0; to < rgb.length; from++) if (from % 4 < 3) rgb[to++] = rgba[from];
  return {rgb, size: [height, width]};
}

// In base64. Red, green and blue each hold the class's id.
function asPng(ids, [height, width]) {
  const pen = penFor(height, width), image = pen.createImageData(width, height);
  new Uint32Array(image.data.buffer).forEach((_, at, pixels) => { pixels[at] = 0xff000000 + 0x010101 * ids[at]; });
  pen.putImageData(image, 0, 0);
  return pen.canvas.toDataURL().split(",")[1];
}

function penFor(height, width) {
  return Object.assign(document.createElement("canvas"), {height, width}).getContext("2d", {willReadFrequently: true});
}

function ask(file) {  // for index.html
  return predict(file).catch(error => ({error: error.message}));
}
