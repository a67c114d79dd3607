-- Deletes KEYS of a shard that is older than the origin ARGV[1]. KEYS[1] is its head. ARGV[2] is set the last time.
if tonumber(redis.call('HGET', KEYS[1], 'origin') or 0) >= tonumber(ARGV[1]) then return end
redis.call('UNLINK', unpack(KEYS))
redis.call('HSET', KEYS[1], 'commits', 'none')
if ARGV[2] then redis.call('HSET', KEYS[1], 'commits', ARGV[1], 'origin', ARGV[1]) end
return true
