-- The next ARGV[5] keys of the table `review` after ARGV[4]. ARGV[3]: a commit that the shard must have.
if ARGV[3] ~= '' and not commits_after(ARGV[3]) then return reply('behind') end
if call('ZCARD', review_key) ~= tonumber(call('HGET', head_key, 'rows:review') or 0) then return reply('lost') end
return reply('ok', call('ZRANGE', review_key, '(' .. ARGV[4], '+', 'BYLEX', 'LIMIT', 0, ARGV[5]))
