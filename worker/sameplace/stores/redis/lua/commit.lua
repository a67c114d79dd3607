-- A commit on one server. It checks, then writes: a script is not rolled back, so nothing may fail after the first write.
-- Returns each stale row's section and position, with the number of commits; or none, with the version before it.
-- ARGV[3]: the change, as `StoreHead.pack` makes it. ARGV[4]: its outbox entry's payload.
local change = cmsgpack.unpack(ARGV[3])
local setup, life, commits = unpack(call('HMGET', head_key, 'setup', 'life', 'commits'))
if (setup or '') ~= change.setup or (life or '') ~= change.life then return reply('behind') end
-- With no rows to check, it holds only if no other commit has come between.
if change.commits and change.commits ~= (commits or '0') then return reply('behind') end
local problem = bucket_problem()
if problem then return problem end
local at, stale = first_bucket - 1, {}
for s, section in ipairs(sections) do
  local _, action, fields, values = unpack(section)
  for i = 1, action == 'check' and #fields or 0 do
    if (call('HGET', KEYS[at + i], fields[i]) or '') ~= values[i] then table.insert(stale, {s - 1, i - 1}) end
  end
  at = at + #fields
end
if #stale > 0 then return reply('ok', {stale, commits}) end

if change.layout then
  call('HDEL', head_key, 'server')
  call('HSET', head_key, unpack(change.layout))
end
write_rows(false)
call('HINCRBY', head_key, 'commits', 1)
return reply('ok', {stale, commit_head(change, ARGV[4])})
