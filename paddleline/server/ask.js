const PATIENCE_SECONDS = 20;  // without any sign of life

// Resolves to an answer, or to {error}. `onProgress` is told the share of long work that is done.
async function ask(file, stopped, onProgress) {
  const body = await file.arrayBuffer().catch(() => undefined);
  if (!body) return {error: `${file.name} cannot be read. Is it a folder, or has it moved?`};
  const key = document.getElementById("key").value;
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  // A header holds bytes, and the server compares them with the key's UTF-8.
  const headers = {"X-API-Key": String.fromCharCode(...new TextEncoder().encode(key)), "X-Request-Id": id};
  const late = new AbortController(), signal = AbortSignal.any([stopped, late.signal]);
  const wait = () => setTimeout(() => late.abort(), 1000 * PATIENCE_SECONDS);
  let timer = wait(), isOver = false;
  const polling = setInterval(async () => {
    const state = await fetch(`progress/${id}`, {headers, signal}).then(own => own.json()).catch(() => ({}));
    if (isOver || !("done" in state)) return;
    clearTimeout(timer);
    timer = wait();
    onProgress(state.done);
  }, 1000);
  try {
    const to = document.getElementById("to").value;
    const route = to ? `predict?${new URLSearchParams({to})}` : "predict";
    const response = await fetch(route, {method: "POST", body, headers: {...headers, "X-Preview": "true"}, signal});
    if (response.status === 401) document.getElementById("unlock").hidden = false;
    if (response.status === 401 && !key) return {error: "This server needs its API key."};
    const answer = await response.json().catch(() => undefined);
    if (answer && (response.ok || typeof answer.error === "string")) return answer;
    return {error: `The server, or a proxy before it, gave no answer (HTTP ${response.status}).`};
  } catch (error) {
    return {error: late.signal.aborted
      ? `The server has not answered in ${PATIENCE_SECONDS} seconds.` : `No answer: ${error.message}`};
  } finally {
    isOver = true;
    clearTimeout(timer);
    clearInterval(polling);
  }
}
