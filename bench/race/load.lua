-- For wrk. The arguments are how many tenants to ask in turn, the method, and perhaps a body.
-- The last line printed is JSON.
function init(args)
  wrk.method, wrk.body = args[2], args[3]
  local requests, last = {}, 0
  for i = 1, tonumber(args[1]) do
    requests[i] = wrk.format(nil, nil, { Host = "t" .. (i - 1) .. ".localhost" })
  end
  wrk.headers.Host = "t0.localhost"
  -- wrk calls no Lua for each request unless this function exists.
  if #requests > 1 then
    request = function()
      last = last % #requests + 1
      return requests[last]
    end
  end
end

function done(summary)
  local errors = summary.errors
  print(string.format('{"requests":%d,"failed":%d}', summary.requests,
    errors.connect + errors.read + errors.write + errors.status))
end
