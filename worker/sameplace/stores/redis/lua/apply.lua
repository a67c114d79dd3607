-- Takes a shard from the commit ARGV[3] to the commit ARGV[4], and returns the rows of the tables that it wrote.
-- ARGV[5]: a commit that all shards have. Without it, this is a step back.
local from, to, settled = unpack(ARGV, 3)
local latest = latest_commit()
if latest ~= from then
  if not (settled and commits_after(to)) then return reply('behind') end
  call('HSET', head_key, 'commits', latest) -- another process was quicker, but WAIT covers only one's own writes
  return reply('ok')
end
if not settled and call('LLEN', KEYS[4]) == 0 then return reply('behind') end -- a purge came between
local problem = bucket_problem()
if problem then return problem end
local rows, undo = write_rows(settled)
if settled then
  -- About a twentieth of the shard, whose rows take some 70 bytes each.
  local most_bytes = 2e6 + 10 * (call('HGET', head_key, 'rows:records') or 0)
  extend_chain(to, cmsgpack.pack(undo), settled, most_bytes)
else
  shorten_chain()
end
return reply('ok', rows)
