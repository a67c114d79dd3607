-- Checks, then writes: a script is not rolled back, so nothing may fail after the first write.
-- KEYS: head, counts, outbox versions, outbox payloads.
local setup, life, commits, answers, outbox_key, payload, sets_head, new_setup, new_life, new_version = unpack(ARGV, 1, 10)
-- In MessagePack: four lists of sections {key prefix, buckets, fields, values}, and a map. An empty value is no row.
local reads, deletes, writes, appends, counts = unpack(ARGV, 11, 15)

local server = server_identity()
local head = read_head(server)
local undisturbed = head[3] == commits
if head[1] ~= setup or head[2] ~= life or (sets_head == '1' and not undisturbed) then
  return -1
end

local call = redis.call

-- Stops at the first row for which `action` returns true, and says so.
local function any_row(packed_sections, action)
  for _, section in ipairs(cmsgpack.unpack(packed_sections)) do
    local prefix, buckets, fields, values = unpack(section)
    for i = 1, #fields do
      if action(prefix .. buckets[i], fields[i], values[i]) then return true end
    end
  end
end

local function is_stale(key, field, value) return (call('HGET', key, field) or '') ~= value end
if not undisturbed and any_row(reads, is_stale) then
  return -1
end

any_row(deletes, function(key, field) call('HDEL', key, field) end)
any_row(writes, function(key, field, value) call('HSET', key, field, value) end)
any_row(appends, function(key, field, value) call('HSET', key, field, (call('HGET', key, field) or '') .. value) end)
for name, count in pairs(cmsgpack.unpack(counts)) do
  call('HINCRBY', KEYS[2], name, count)
end
if outbox_key ~= '' then
  call('ZADD', KEYS[3], head[4], outbox_key)
  call('HSET', KEYS[4], outbox_key, payload)
end
if sets_head == '1' then
  call('HSET', KEYS[1], 'setup', new_setup, 'life', new_life, 'version', new_version, 'server', server)
end
call('HINCRBY', KEYS[1], 'commits', 1)
call('HINCRBY', KEYS[1], 'version', answers)
return tonumber(head[4])
