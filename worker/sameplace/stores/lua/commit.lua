-- Checks, then writes: a script is not rolled back, so nothing may fail after the first write.
-- KEYS: head, counts, outbox versions, outbox payloads.
-- ARGV: the fields named below, then sections of: action, key prefix, n, n buckets, n fields, n values.
-- Sections that check come first. An empty value means no row.
local setup, life, commits, answers, outbox_key, payload, sets_head, new_setup, new_life, new_version = unpack(ARGV, 1, 10)

local server = server_identity()
local head = read_head(server)
local undisturbed = head[3] == commits
if head[1] ~= setup or head[2] ~= life or (sets_head == '1' and not undisturbed) then
  return -1
end

local call = redis.call
local at = 11
while at <= #ARGV do
  local action, prefix, n = ARGV[at], ARGV[at + 1], tonumber(ARGV[at + 2])
  if action ~= 'check' or not undisturbed then
    for i = at + 3, at + 2 + n do
      local key, field, value = prefix .. ARGV[i], ARGV[i + n], ARGV[i + 2 * n]
      if action == 'check' then
        if (call('HGET', key, field) or '') ~= value then return -1 end
      elseif action == 'write' then
        call('HSET', key, field, value)
      elseif action == 'append' then
        call('HSET', key, field, (call('HGET', key, field) or '') .. value)
      elseif action == 'delete' then
        call('HDEL', key, field)
      else
        call('HINCRBY', KEYS[2], field, value)
      end
    end
  end
  at = at + 3 + 3 * n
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
