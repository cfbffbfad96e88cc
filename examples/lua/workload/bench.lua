-- The benchmark: shortest paths on a grid, edit distances, and a round trip through a text format.
local seed = 7
local function draw(limit)
  seed = seed * 48271 % 2147483647
  return seed % limit + 1
end

local Heap = {}
Heap.__index = Heap
function Heap:push(item)
  local i = #self + 1
  while i > 1 and self[i // 2].cost > item.cost do self[i], i = self[i // 2], i // 2 end
  self[i] = item
end
function Heap:pop()
  local top, last, i = self[1], table.remove(self), 1
  while 2 * i <= #self do
    local child = 2 * i
    if child < #self and self[child + 1].cost < self[child].cost then child = child + 1 end
    if self[child].cost >= last.cost then break end
    self[i], i = self[child], child
  end
  if #self > 0 then self[i] = last end
  return top
end

local side, costs, frontier = 300, {}, setmetatable({}, Heap)
frontier:push({ cell = 1, cost = 0 })
while #frontier > 0 do
  local nearest = frontier:pop()
  if not costs[nearest.cell] then
    costs[nearest.cell] = nearest.cost
    for _, step in ipairs({ 1, -1, side, -side }) do
      local cell = nearest.cell + step
      if cell >= 1 and cell <= side * side and not costs[cell] then
        frontier:push({ cell = cell, cost = nearest.cost + draw(9) })
      end
    end
  end
end
print(costs[side * side])

local function word(length)
  local letters = {}
  for i = 1, length do letters[i] = string.char(96 + draw(6)) end
  return table.concat(letters)
end
local function edit_distance(a, b)
  local row = {}
  for j = 0, #b do row[j] = j end
  for i = 1, #a do
    local diagonal = row[0]
    row[0] = i
    for j = 1, #b do
      diagonal, row[j] = row[j], math.min(row[j] + 1, row[j - 1] + 1, diagonal + (a:byte(i) == b:byte(j) and 0 or 1))
    end
  end
  return row[#b]
end
local edits = 0
for _ = 1, 600 do edits = edits + edit_distance(word(30), word(30)) end
print(edits)

local sum = 0
for i = 1, 40000 do
  local line = "id=" .. i .. ";name=" .. word(5) .. ";score=" .. draw(1000)
  local record = {}
  for key, value in line:gmatch("(%a+)=([^;]*)") do record[key] = tonumber(value) or value end
  sum = sum + record.score + #record.name
end
print(sum)
