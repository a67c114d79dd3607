-- The start of the scripts that use the store's head. KEYS[1] is its hash, whose field `life` is the epoch's id.
local counts_key, versions_key, payloads_key, purge_key = unpack(KEYS, 5, 8)

-- The head keeps this number in `entries`, which shows whether one of the three keys was lost.
local function count_entries()
  return redis.call('HLEN', counts_key) + redis.call('ZCARD', versions_key) + redis.call('HLEN', payloads_key)
end

local function note_erasure(change, version)
  local erasures, purged = unpack(redis.call('HMGET', purge_key, 'erasures', 'purged'))
  if erasures == purged then redis.call('HSET', purge_key, 'since', change.time) end
  redis.call('HINCRBY', purge_key, 'erasures', 1)
  redis.call('HSET', purge_key, 'outbox_below', version)
  redis.call('HINCRBY', purge_key, 'outbox_below', change.erases_own_answers and 1 or 0)
end

-- All of a commit but its rows. Returns the version before it, as text: Lua would round it when printing.
local function commit_head(change, payload)
  local version = redis.call('HGET', KEYS[1], 'version') or '0'
  for name, count in pairs(change.counts) do redis.call('HINCRBY', counts_key, name, count) end
  if change.outbox_key then
    redis.call('ZADD', versions_key, version, change.outbox_key)
    redis.call('HSET', payloads_key, change.outbox_key, payload)
  end
  -- A store without an epoch may be on a promoted replica, whose files no purge has reached.
  if change.erases or (change.follows_doubt and redis.call('EXISTS', purge_key) == 1) then
    note_erasure(change, version)
  end
  redis.call('HSET', KEYS[1], 'entries', count_entries(), unpack(change.new_head or {}))
  redis.call('HINCRBY', KEYS[1], 'version', change.answers)
  return version
end
