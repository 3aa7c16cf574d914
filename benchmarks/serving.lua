-- For wrk: posts the image named after `--`. A caller that is turned away waits, as clients should.
local threads = {}
answered, refused, pause = 0, 0, 0

function setup(thread) table.insert(threads, thread) end

function init(arguments)
  wrk.method = "POST"
  wrk.body = assert(io.open(arguments[1], "rb")):read("*a")
end

function response(status)
  if status == 200 then answered = answered + 1 else refused, pause = refused + 1, pause + 1 end
end

function delay()
  if pause == 0 then return 0 end
  pause = pause - 1
  return tonumber(os.getenv("PAUSE_MS"))
end

function done(summary, latency)
  local seconds, thread = summary.duration / 1e6, threads[1]
  print(thread:get("answered") / seconds, thread:get("refused") / seconds, latency:percentile(99) / 1000)
end
