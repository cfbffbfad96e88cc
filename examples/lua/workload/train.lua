-- The training: a little of everything that scripts do.
local function tree(depth)
  if depth == 0 then return {} end
  return { left = tree(depth - 1), right = tree(depth - 1) }
end
local function size(node) return node.left and 1 + size(node.left) + size(node.right) or 1 end
local nodes = 0
for _ = 1, 20 do nodes = nodes + size(tree(13)) end

local Vector = {}
Vector.__index = Vector
function Vector.new(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return Vector.new(a.x + b.x, a.y + b.y) end
function Vector:length() return math.sqrt(self.x * self.x + self.y * self.y) end
local position, distance = Vector.new(0, 0), 0
for i = 1, 400000 do
  position = position + Vector.new(i % 3 - 1, 0.5 / i)
  distance = distance + position:length()
end

local composite, primes = {}, {}
for n = 2, 1000000 do
  if not composite[n] then
    primes[#primes + 1] = n
    for multiple = n * n, 1000000, n do composite[multiple] = true end
  end
end

local words, counts = {}, {}
for i, prime in ipairs(primes) do words[i] = string.format("w%x", (prime * 31 ~ prime >> 3) & 0xfff) end
for word in table.concat(words, " "):gsub("a", "A"):gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
local ranked = {}
for word, count in pairs(counts) do table.insert(ranked, word:upper() .. ":" .. count) end
table.sort(words, function(a, b) return a > b end)

local squares = coroutine.wrap(function() for i = 1, 300000 do coroutine.yield(i * i // 7) end end)
local total = 0
for i = 1, 300000 do
  total = total + squares()
  if i % 100 == 0 then
    assert(not pcall(error, "expected"))
    total = total + load("local a, b = ... if a < b then return a + " .. i .. " end return #{ a, b }")(i, 5000)
  end
end
print(nodes, distance, #primes, #ranked, total)
