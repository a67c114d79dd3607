-- Checks, then writes: a script is not rolled back, so nothing may fail after the first write.
-- ARGV: the change, as `RedisStore.commit` packs it, and its outbox entry's payload.
local head_key, counts_key, versions_key, payloads_key, purge_key, review_key = unpack(KEYS)
local call, head, change = redis.call, read_head(), cmsgpack.unpack(ARGV[1])
local CONFLICT = -1

-- A section is {key prefix, buckets, fields, values}. Stops at the first row for which `action` returns true.
local function any_row(sections, action)
  for _, section in ipairs(sections) do
    local prefix, buckets, fields, values = unpack(section)
    for i = 1, #fields do
      if action(prefix .. buckets[i], fields[i], values[i]) then return true end
    end
  end
end

local function is_stale(key, field, value) return (call('HGET', key, field) or '') ~= value end

if head.fingerprint ~= change.fingerprint or head.setup ~= change.setup or head.epoch_id ~= change.epoch_id then
  return CONFLICT
end
-- The reads are unpacked and compared only if another commit came between.
if head.commits ~= change.commits and (change.new_head or any_row(cmsgpack.unpack(change.reads), is_stale)) then
  return CONFLICT
end

-- The head counts the fields of all other keys but the side tables, which shows whether any were lost.
local rows = tonumber(head.rows) or change.counted_rows + call('ZCARD', versions_key) + call('HLEN', payloads_key)
any_row(change.deletes, function(key, field) rows = rows - call('HDEL', key, field) end)
any_row(change.writes, function(key, field, value) rows = rows + call('HSET', key, field, value) end)
any_row(change.appends, function(key, field, value)
  rows = rows + call('HSET', key, field, (call('HGET', key, field) or '') .. value)
end)
any_row(change.increments, function(key, field, value)
  if call('HINCRBY', key, field, value) == tonumber(value) then rows = rows + 1 end
end)
for _, pair in ipairs(change.unlisted) do rows = rows - call('ZREM', review_key, pair) end
for _, pair in ipairs(change.listed) do rows = rows + call('ZADD', review_key, 0, pair) end
for name, count in pairs(change.counts) do
  rows = rows + call('HSETNX', counts_key, name, 0)
  call('HINCRBY', counts_key, name, count)
end
if change.outbox_key then
  rows = rows + call('ZADD', versions_key, head.version, change.outbox_key)
  rows = rows + call('HSET', payloads_key, change.outbox_key, ARGV[2])
end
-- A store without an epoch may be on a promoted replica, whose files no purge has reached.
if change.erases or (change.new_head and head.epoch_id == '' and call('EXISTS', purge_key) == 1) then
  local erasures, purged = unpack(call('HMGET', purge_key, 'erasures', 'purged'))
  if erasures == purged then call('HSET', purge_key, 'since', change.time) end
  call('HINCRBY', purge_key, 'erasures', 1)
  call('HSET', purge_key, 'outbox_below', head.version)
  call('HINCRBY', purge_key, 'outbox_below', change.erases_own_answers and 1 or 0)
end
call('HSET', head_key, 'rows', rows, 'fingerprint', head.fingerprint)
if change.new_head then
  call('HSET', head_key, 'server', head.server, unpack(change.new_head))
end
call('HINCRBY', head_key, 'commits', 1)
call('HINCRBY', head_key, 'version', change.answers)
return tonumber(head.version)
