-- Gives the buckets of format 1 in KEYS the field that keeps an empty one, and returns how many rows they hold.
local rows = 0
for _, key in ipairs(KEYS) do
  redis.call('HSET', key, '', '')
  rows = rows + redis.call('HLEN', key) - 1
end
return rows
