-- The head's side of a cluster store. ARGV[1] names a function below, and the rest are its arguments.
-- Two lists end with the chain: `redo` has the rows of the commits that some shard may lack, `written` their hashes.
local call, head_key, chain_key, redo_key, written_key = redis.call, KEYS[1], KEYS[3], KEYS[9], KEYS[10]
local MOST_WRITTEN_BYTES, MOST_UNDO_BYTES = 4e6, 16e6
local log = {}

local function field(name) return call('HGET', head_key, name) end

local function next_commit(random)
  local now = call('TIME')
  return string.format('%d%s', math.max(now[1] * 1000 + math.floor(now[2] / 1000), time_of(latest_commit()) + 1), random)
end

local function push(commit, undo, rows)
  extend_chain(commit, cmsgpack.pack(undo), field('settled') or '0', MOST_UNDO_BYTES)
  call('RPUSH', redo_key, rows)
end

function log.append(previous, packed, payload, rows, hashes, random)
  local change = cmsgpack.unpack(packed)
  if previous ~= latest_commit() or (field('setup') or '') ~= change.setup or (field('life') or '') ~= change.life then
    return nil
  end
  local commit, version = next_commit(random), commit_head(change, payload)
  local setup = change.new_head and change.setup or nil
  push(commit, {version = version, setup = setup, counts = change.counts, outbox_key = change.outbox_key}, rows)
  call('RPUSH', written_key, hashes)
  local bytes = call('HINCRBY', head_key, 'written_bytes', #hashes + 100)
  while bytes > MOST_WRITTEN_BYTES do
    bytes = call('HINCRBY', head_key, 'written_bytes', -#(call('LPOP', written_key) or '') - 100)
  end
  return {version, commit, field('settled') or '0'}
end

function log.written_since(commit)
  local later = commits_after(commit)
  if not later or later > call('LLEN', written_key) then return nil end
  return {latest_commit(), later > 0 and call('LRANGE', written_key, -later, -1) or {}}
end

function log.forget_written()
  call('DEL', written_key)
  call('HDEL', head_key, 'written_bytes')
end

function log.settle(commit)
  local later, unsettled = commits_after(commit), call('LLEN', redo_key)
  if later and later < unsettled then
    call('LTRIM', redo_key, unsettled - later, -1)
    call('HSET', head_key, 'settled', commit)
  end
  -- One that has left the chain since all shards took it still counts, unless the store has gone back.
  local went_back = math.max(time_of(field('cut') or ''), time_of(field('origin') or ''))
  return later ~= nil or (went_back < time_of(commit) and time_of(commit) < time_of(call('LINDEX', chain_key, 0) or ''))
end

function log.state()
  local chain = call('LRANGE', chain_key, 0, -1)
  return {#chain > 0 and chain or {latest_commit()}, call('LLEN', redo_key), field('cut') or '', field('origin') or '0'}
end

function log.rows_of(commit)
  local later = commits_after(commit)
  return later and call('LINDEX', redo_key, -1 - later)
end

-- The cut is a commit itself, with no rows. No transaction from before it can commit, as `written` starts afresh.
function log.cut(latest, back_to, random)
  local later = commits_after(back_to)
  if latest ~= latest_commit() or not later then return end
  local commit = next_commit(random)
  for _ = 1, later do
    local undo = cmsgpack.unpack(shorten_chain())
    call('RPOP', redo_key)
    call('HSET', head_key, 'version', undo.version)
    if undo.setup then call('HSET', head_key, 'setup', undo.setup) end
    for name, count in pairs(undo.counts) do call('HINCRBY', counts_key, name, count == 0 and 0 or -count) end
    if undo.outbox_key then
      call('ZREM', versions_key, undo.outbox_key)
      call('HDEL', payloads_key, undo.outbox_key)
    end
  end
  call('HSET', head_key, 'life', '', 'cut', commit, 'settled', '0', 'entries', count_entries())
  push(commit, {version = field('version') or '0', counts = {}}, cmsgpack.pack({}))
  log.forget_written()
end

function log.empty(old_origin, random)
  if old_origin ~= (field('origin') or '0') then return end
  local origin = next_commit(random)
  call('UNLINK', head_key, chain_key, KEYS[4], counts_key, versions_key, payloads_key, redo_key, written_key)
  call('HSET', head_key, 'commits', origin, 'origin', origin)
end

return log[ARGV[1]](unpack(ARGV, 2))
