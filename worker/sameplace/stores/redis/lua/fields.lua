-- For each bucket in KEYS: a digest of its fields, and the fields.
local buckets = {}
for i, key in ipairs(KEYS) do
  local fields = redis.call('HKEYS', key)
  buckets[i] = {redis.sha1hex(cmsgpack.pack(fields)), fields}
end
return cmsgpack.pack(buckets)
