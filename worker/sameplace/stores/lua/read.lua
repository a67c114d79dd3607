-- ARGV: the table's key prefix, n buckets, then n fields.
local prefix, n = ARGV[1], (#ARGV - 1) / 2
local values = {}
for i = 1, n do
  values[i] = redis.call('HGET', prefix .. ARGV[1 + i], ARGV[1 + n + i]) or ''
end
return values
