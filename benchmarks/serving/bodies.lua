-- For wrk: sends the lines of the file that is named after "--" in turn, or with no file a GET.
local requests, at = {}, 0

function init(arguments)
  if not arguments[1] then
    requests[1] = wrk.format()
    return
  end
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, nil, body)
  end
end

function request()
  at = at % #requests + 1
  return requests[at]
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(summary.requests, summary.duration, failed, latency:percentile(50), latency:percentile(99))
end
