-- Forgets how to undo the commit ARGV[1] and all before it.
for _ = 1, redis.call('LPOS', KEYS[3], ARGV[1]) or 0 do forget_oldest() end
