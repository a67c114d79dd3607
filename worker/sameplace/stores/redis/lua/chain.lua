-- On a cluster, the head and each shard list their latest commits (the chain), and what undoes each but the first.
-- KEYS[1] is a head, KEYS[3] its chain, KEYS[4] its undo list. A commit's id is a time in ms and six random digits.
local UNDO_MS, LEAST_UNDO_MS = 300000, 10000

local function latest_commit() return redis.call('HGET', KEYS[1], 'commits') or '0' end

local function time_of(commit) return tonumber(string.sub(commit, 1, -7)) or 0 end

-- How many commits came after this one, or nil if it is not in the chain.
local function commits_after(commit)
  if commit == latest_commit() then return 0 end
  local index = redis.call('LPOS', KEYS[3], commit, 'RANK', -1)
  return index and redis.call('LLEN', KEYS[3]) - 1 - index or nil
end

local function forget_oldest()
  redis.call('LPOP', KEYS[3])
  return redis.call('HINCRBY', KEYS[1], 'undo_bytes', -#redis.call('LPOP', KEYS[4]))
end

-- `settled` is a commit that all shards have. Only what is well before it is forgotten.
local function extend_chain(commit, undo, settled, most_bytes)
  if redis.call('LLEN', KEYS[3]) ~= redis.call('LLEN', KEYS[4]) + 1 then
    redis.call('DEL', KEYS[3], KEYS[4])
    redis.call('RPUSH', KEYS[3], latest_commit())
    redis.call('HDEL', KEYS[1], 'undo_bytes')
  end
  redis.call('RPUSH', KEYS[3], commit)
  redis.call('RPUSH', KEYS[4], undo)
  redis.call('HSET', KEYS[1], 'commits', commit)
  local bytes = redis.call('HINCRBY', KEYS[1], 'undo_bytes', #undo)
  while time_of(redis.call('LINDEX', KEYS[3], 1)) + (bytes > most_bytes and LEAST_UNDO_MS or UNDO_MS) < time_of(settled) do
    bytes = forget_oldest()
  end
end

-- Returns what undoes the latest commit, which leaves the chain.
local function shorten_chain()
  local undo = redis.call('RPOP', KEYS[4])
  redis.call('RPOP', KEYS[3])
  redis.call('HSET', KEYS[1], 'commits', redis.call('LINDEX', KEYS[3], -1))
  redis.call('HINCRBY', KEYS[1], 'undo_bytes', -#undo)
  return undo
end
