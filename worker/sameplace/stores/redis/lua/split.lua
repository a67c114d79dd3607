-- Splits buckets in turn, up to the first that has changed since fields.lua read it. Returns the shard's head.
-- KEYS: that head, the buckets, and the new ones. ARGV: the table, its number of buckets, and {digest, fields to move}s.
local call, counter, moves = redis.call, 'buckets:' .. ARGV[1], cmsgpack.unpack(ARGV[3])
local count = call('HGET', KEYS[1], counter)
local is_being_emptied = call('HGET', KEYS[1], 'commits') == 'none'
if (count or '1') ~= ARGV[2] or call('HEXISTS', KEYS[1], 'server') == 1 or is_being_emptied then moves = {} end
for i, move in ipairs(moves) do
  local old, new, fields = KEYS[1 + i], KEYS[1 + #moves + i], move[2]
  if redis.sha1hex(cmsgpack.pack(call('HKEYS', old))) ~= move[1] then break end
  if not count then call('HSET', old, '', '') end
  if call('EXISTS', old) == 0 then break end -- it was lost, which the next read finds
  call('HSET', new, '', '')
  for from = 1, #fields, 1000 do
    local to, rows = math.min(from + 999, #fields), {}
    for j, value in ipairs(call('HMGET', old, unpack(fields, from, to))) do
      rows[2 * j - 1], rows[2 * j] = fields[from + j - 1], value
    end
    call('HSET', new, unpack(rows))
    call('HDEL', old, unpack(fields, from, to))
  end
  call('HSET', KEYS[1], counter, ARGV[2] + i)
end
return call('HGETALL', KEYS[1])
