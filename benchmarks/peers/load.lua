-- For wrk: prints its figures as JSON. Given a key and a time, it POSTs a new event each request,
-- far from any region, so that the forecasts of later subjects stay as they are.
local sent = 0

function init(args)
  if args[1] then
    local headers = { ["Content-Type"] = "application/json", Authorization = "Bearer " .. args[1] }
    local event = '{"id":"wrk-%d","time":"%s.%06dZ","latitude":-30,"longitude":-70,"magnitude":1.6}'
    request = function()
      sent = sent + 1
      return wrk.format("POST", nil, headers, event:format(sent, args[2], sent))
    end
  end
end

function done(summary, latency)
  local e = summary.errors
  print(('{"requests":%d,"seconds":%f,"p99_ms":%f,"failed":%d}'):format(
    summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3,
    e.connect + e.read + e.write + e.status))
end
