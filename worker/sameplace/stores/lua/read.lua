-- ARGV: the table's key prefix, then the rows' buckets and their fields, each list in MessagePack.
local prefix, buckets, fields = ARGV[1], cmsgpack.unpack(ARGV[2]), cmsgpack.unpack(ARGV[3])
local call, values = redis.call, {}
for i = 1, #fields do
  values[i] = call('HGET', prefix .. buckets[i], fields[i]) or ''
end
return cmsgpack.pack(values)
