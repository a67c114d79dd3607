-- The head, whether the store has lost keys beside it, and whether this server is a replica.
-- The keys after the eighth are the first bucket of each table.
local head, entries = redis.call('HGETALL', KEYS[1]), redis.call('HGET', KEYS[1], 'entries')
local has_lost = entries and tonumber(entries) ~= count_entries()
if #head == 0 then has_lost = count_entries() + redis.call('EXISTS', unpack(KEYS, 9)) > 0 end
local write = redis.pcall('HDEL', KEYS[1], '')
return {head, has_lost and 1 or 0, type(write) == 'table' and string.find(write.err, 'READONLY') and 1 or 0}
