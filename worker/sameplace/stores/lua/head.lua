-- Shared by the scripts that need the head. KEYS[1] is the head's hash.

-- Changes whenever the data may have been replaced: on a restart, and on a failover.
local function server_identity()
  local info = redis.call('INFO', 'server', 'replication')
  return string.match(info, 'run_id:(%x+)') .. string.match(info, 'master_replid:(%x+)')
end

local function read_head(server)
  local row = redis.call('HMGET', KEYS[1], 'setup', 'life', 'commits', 'version', 'server')
  return { row[1] or '', row[5] == server and row[2] or '', row[3] or '0', row[4] or '0' }
end
