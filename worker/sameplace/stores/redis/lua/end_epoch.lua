-- Ends the epoch ARGV[1], if the head KEYS[1] still has it.
if redis.call('HGET', KEYS[1], 'life') == ARGV[1] then redis.call('HSET', KEYS[1], 'life', '') end
