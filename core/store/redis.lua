-- All that weft does on a Valkey or Redis server. Each call is atomic, and does little work.
-- The arguments are a verb, a tenant's name, and those of the verb. docs/kv.md has the layout.
local LAYOUT = '1'
-- What an entry costs besides its name, metadata and value.
local OVERHEAD = 256
-- A read stops after this many bytes.
local READ_BYTES = 65536
-- How many expired entries a write deletes anyway, and how many at most to make room.
local SWEEP, SWEEP_FOR_ROOM = 4, 512
local UPLOAD_SECONDS = 60
-- The pieces of a value that is replaced stay for a moment, for those who are reading them.
local RETIRED_SECONDS, RETIRED_VALUES = 10, 4
-- What a write returns.
local DONE, AGAIN, FULL, LOST = 0, 1, 2, 3

local call = redis.call
local layout = call('GET', 'weft:layout')
if layout and layout ~= LAYOUT then
  return redis.error_reply('LAYOUT ' .. layout .. ', and this version knows only layout ' .. LAYOUT)
end

local prefix = 'weft:kv:' .. ARGV[2] .. ':'
local names, expiry, sizes = prefix .. 'names', prefix .. 'expiry', prefix .. 'sizes'
local bytes, retired = prefix .. 'bytes', prefix .. 'retired'
local entries, pieces = prefix .. 'entry:', prefix .. 'pieces:'

-- A full server refuses a script only at its first write, and only if that may take memory.
local function begin_growing()
  call('SET', 'weft:layout', LAYOUT)
end

local function retire(id)
  call('EXPIRE', pieces .. id, RETIRED_SECONDS)
  if call('RPUSH', retired, id) > RETIRED_VALUES then
    call('UNLINK', pieces .. call('LPOP', retired))
  end
  call('EXPIRE', retired, RETIRED_SECONDS)
end

local function remove(name, replaced)
  local size, id = call('HGET', sizes, name), call('HGET', entries .. name, 'pieces')
  call('UNLINK', entries .. name)
  call('ZREM', names, name)
  call('ZREM', expiry, name)
  call('HDEL', sizes, name)
  if size then call('DECRBY', bytes, size) end
  if id and replaced then
    retire(id)
  elseif id then
    call('UNLINK', pieces .. id)
  end
end

local function sweep(now, most)
  local expired = call('ZRANGEBYSCORE', expiry, '-inf', now, 'LIMIT', 0, most)
  for _, name in ipairs(expired) do remove(name) end
  return #expired
end

-- An entry that does not grow is let in even over the quota.
local function fits(name, size, quota)
  local growth = size - (call('HGET', sizes, name) or 0)
  return growth <= 0 or (call('GET', bytes) or 0) + growth <= tonumber(quota)
end

local function make_room(now, name, size, quota)
  sweep(now, SWEEP)
  if fits(name, size, quota) then return DONE end
  local swept = sweep(now, SWEEP_FOR_ROOM)
  if fits(name, size, quota) then return DONE end
  return swept == SWEEP_FOR_ROOM and AGAIN or FULL
end

local function is_live(expiration, now)
  return expiration == '0' or (expiration and tonumber(expiration) > tonumber(now))
end

local verbs = {}

function verbs.check()
  return DONE
end

-- For each of the first few keys: the value's length or -1, its metadata, and the value or its pieces' id.
function verbs.get(now, space, ...)
  local result, total = {}, 0
  for _, key in ipairs({ ... }) do
    local entry = call('HMGET', entries .. space .. ':' .. key, 'expiration', 'length', 'metadata', 'value', 'pieces')
    local live = is_live(entry[1], now)
    result[#result + 1] = live and tonumber(entry[2]) or -1
    result[#result + 1] = live and entry[3] or ''
    result[#result + 1] = live and (entry[4] or entry[5]) or ''
    total = total + (live and tonumber(entry[2]) or 0)
    if total > READ_BYTES then break end
  end
  return result
end

function verbs.read(id, index)
  return call('LINDEX', pieces .. id, index)
end

-- For each of up to `count` keys: its expiration, or -1 if it has turned out to be gone; its metadata; the key.
function verbs.list(now, space, from, to, count)
  local result, start = {}, space .. ':'
  for _, name in ipairs(call('ZRANGEBYLEX', names, '[' .. start .. from, '(' .. start .. to, 'LIMIT', 0, count)) do
    local entry = call('HMGET', entries .. name, 'expiration', 'metadata')
    local live = is_live(entry[1], now)
    if not live then remove(name) end
    result[#result + 1] = live and tonumber(entry[1]) or -1
    result[#result + 1] = live and entry[2] or ''
    result[#result + 1] = string.sub(name, #start + 1)
  end
  return result
end

-- Nothing refers to the pieces of a large value until put() does, so an upload that breaks off changes nothing.
function verbs.upload(now, space, key, quota, metadata, length, id, index, piece)
  local name = space .. ':' .. key
  begin_growing()
  local room = make_room(now, name, OVERHEAD + #name + #metadata + length, quota)
  if room == DONE and call('RPUSH', pieces .. id, piece) ~= index + 1 then room = LOST end
  call('EXPIRE', pieces .. id, (room == DONE or room == AGAIN) and UPLOAD_SECONDS or 0)
  return room
end

-- With an `id`, `value` is the number of pieces.
function verbs.put(now, space, key, quota, metadata, length, id, expiration, value)
  local name, large = space .. ':' .. key, id ~= ''
  local size = OVERHEAD + #name + #metadata + length
  begin_growing()
  local room = make_room(now, name, size, quota)
  if large and call('LLEN', pieces .. id) ~= tonumber(value) then room = LOST end
  if room ~= DONE then
    if large then call('UNLINK', pieces .. id) end
    return room
  end
  remove(name, true)
  call('HSET', entries .. name, 'expiration', expiration, 'length', length, 'metadata', metadata,
    large and 'pieces' or 'value', large and id or value)
  call('ZADD', names, 0, name)
  call('HSET', sizes, name, size)
  call('INCRBY', bytes, size)
  if large then call('PERSIST', pieces .. id) end
  if expiration ~= '0' then
    -- The server frees the value by itself, whatever its clock says; the name goes with a later sweep.
    call('ZADD', expiry, expiration, name)
    call('EXPIRE', entries .. name, expiration - now)
    if large then call('EXPIRE', pieces .. id, expiration - now) end
  end
  return DONE
end

function verbs.delete(now, space, key)
  remove(space .. ':' .. key)
  return DONE
end

-- 1 if `holder` has the lease for `minute`. One for a minute that is over `window` later is a clock's mistake.
function verbs.lease(name, minute, window, holder)
  local key, claim = 'weft:lease:' .. ARGV[2] .. ':' .. name, minute .. ' ' .. holder
  local held = call('GET', key)
  local ahead = held and string.match(held, '^%S+') - minute or -1
  if ahead >= 0 and ahead <= tonumber(window) then return held == claim and 1 or 0 end
  begin_growing()
  call('SET', key, claim, 'EX', (window + 1) * 60)
  return 1
end

return verbs[ARGV[1]](unpack(ARGV, 3))
