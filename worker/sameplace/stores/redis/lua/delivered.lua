-- Removes the outbox entries in ARGV.
local removed = 0
for _, entry in ipairs(ARGV) do
  removed = removed + redis.call('ZREM', versions_key, entry) + redis.call('HDEL', payloads_key, entry)
end
if removed > 0 and redis.call('HEXISTS', KEYS[1], 'entries') == 1 then
  redis.call('HINCRBY', KEYS[1], 'entries', -removed)
end
