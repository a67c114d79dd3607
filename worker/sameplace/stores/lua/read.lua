-- ARGV[1], in MessagePack: a list of sections {key prefix, buckets, fields}. The values of all come back as one list.
local call, values, count = redis.call, {}, 0
for _, section in ipairs(cmsgpack.unpack(ARGV[1])) do
  local prefix, buckets, fields = unpack(section)
  for i = 1, #fields do
    values[count + i] = call('HGET', prefix .. buckets[i], fields[i]) or ''
  end
  count = count + #fields
end
return cmsgpack.pack(values)
