-- What undoes the commit ARGV[1], if that is the shard's latest.
return latest_commit() == ARGV[1] and redis.call('LINDEX', KEYS[4], -1)
