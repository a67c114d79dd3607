-- Removes the outbox entries in ARGV or, without any, the whole hashes and sorted sets in KEYS. KEYS[1] is the head.
local removed = 0
for _, entry in ipairs(ARGV) do
  removed = removed + redis.call('ZREM', KEYS[2], entry) + redis.call('HDEL', KEYS[3], entry)
end
for i = 2, #ARGV == 0 and #KEYS or 0 do
  removed = removed + redis.call(redis.call('TYPE', KEYS[i]).ok == 'zset' and 'ZCARD' or 'HLEN', KEYS[i])
  redis.call('UNLINK', KEYS[i])
end
if removed > 0 and redis.call('HEXISTS', KEYS[1], 'rows') == 1 then
  redis.call('HINCRBY', KEYS[1], 'rows', -removed)
end
