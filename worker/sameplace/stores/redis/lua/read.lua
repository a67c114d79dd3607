-- A list for each section: its rows' values, or for a scan its whole buckets. ARGV[3]: a commit that the shard must have.
if ARGV[3] ~= '' and not commits_after(ARGV[3]) then return reply('behind') end
local problem = bucket_problem()
if problem then return problem end
local at, results = first_bucket - 1, {}
for s, section in ipairs(sections) do
  local fields, values = section[3], {}
  if section[2] == 'scan' then
    for i = 1, #fields do values[i] = call('HGETALL', KEYS[at + i]) end
  else
    for i = 1, #fields do values[i] = call('HGET', KEYS[at + i], fields[i]) or '' end
  end
  at, results[s] = at + #fields, values
end
return reply('ok', results)
