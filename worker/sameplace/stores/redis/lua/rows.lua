-- The start of every script that reads or writes rows. shard.py says how they are laid out.
-- KEYS: the shard's own keys, any that the script adds, and then each row's bucket.
-- ARGV[1]: sections, each {table, action, fields, values}. ARGV[2]: the number of buckets that each one's keys assume.
local call, head_key, review_key = redis.call, KEYS[1], KEYS[2]
local sections = cmsgpack.unpack(ARGV[1])

local first_bucket = #KEYS + 1
for _, section in ipairs(sections) do first_bucket = first_bucket - #section[3] end

local function reply(status, result) return cmsgpack.pack({status, result or {}}) end

-- A reply that says why the buckets cannot be used, or nil. Each has the field '', so that it exists while it is empty.
local function bucket_problem()
  local is_format_1, first = #sections > 0 and call('HEXISTS', head_key, 'server') == 1, first_bucket
  for s, assumed in ipairs(cmsgpack.unpack(ARGV[2])) do
    local count, last = call('HGET', head_key, 'buckets:' .. sections[s][1]), first + #sections[s][3] - 1
    if assumed ~= (is_format_1 and 0 or tonumber(count or 1)) then
      return reply('outdated', call('HGETALL', head_key))
    end
    for from = first, count and last or 0, 2000 do
      local to = math.min(from + 1999, last)
      if call('EXISTS', unpack(KEYS, from, to)) <= to - from then return reply('lost') end
    end
    first = last + 1
  end
end

-- Each action returns how many rows it added, and what undoes it if `undoes` is set.
local actions = {}

function actions.write(key, field, value, undoes)
  if value and value ~= '' then
    if not undoes then return call('HSET', key, field, value) end
    if call('HSETNX', key, field, value) == 1 then return 1, '' end
  end
  local old = undoes and call('HGET', key, field) or ''
  if (value and value ~= '') or field == '' then return call('HSET', key, field, value or ''), old end
  return -call('HDEL', key, field), old
end

function actions.append(key, field, value)
  local old = call('HGET', key, field) or ''
  return call('HSET', key, field, old .. value), #old
end

function actions.truncate(key, field, length)
  return actions.write(key, field, string.sub(call('HGET', key, field) or '', 1, length))
end

function actions.add(key, field, value)
  local old = call('HINCRBY', key, field, value) - tonumber(value)
  if old == 0 then return 1, '' end
  return 0, string.format('%d', old)
end

-- Returns the rows of each table that it wrote and, if `undoes` is set, the sections that undo it.
local function write_rows(undoes)
  local at, rows, undo = first_bucket - 1, {}, {}
  for _, section in ipairs(sections) do
    local name, action, fields, values = unpack(section)
    local act, added, olds = actions[action], 0, {}
    if act then
      if call('HSETNX', head_key, 'buckets:' .. name, 1) == 1 then call('HSET', KEYS[at + 1], '', '') end
      for i = 1, #fields do
        local change, old = act(KEYS[at + i], fields[i], values[i], undoes)
        added, olds[i] = added + change, old
        if name == 'review' and change ~= 0 then
          if change > 0 then call('ZADD', review_key, 0, fields[i]) else call('ZREM', review_key, fields[i]) end
        end
      end
      rows[name] = call('HINCRBY', head_key, 'rows:' .. name, added)
      table.insert(undo, 1, {name, action == 'append' and 'truncate' or 'write', fields, olds})
    end
    at = at + #fields
  end
  return rows, undo
end
