-- ARGV, in MessagePack: the fields to set in the hash KEYS[1], and the values that it must have. Empty is no value.
for field, value in pairs(cmsgpack.unpack(ARGV[2])) do
  if (redis.call('HGET', KEYS[1], field) or '') ~= value then return false end
end
for field, value in pairs(cmsgpack.unpack(ARGV[1])) do redis.call('HSET', KEYS[1], field, value) end
return true
