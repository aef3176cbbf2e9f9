-- Uses the language server through Neovim's own client. With `maxon` on the path: nvim --clean -l test.lua

dofile(vim.fs.joinpath(vim.fs.dirname(arg[0]), 'maxon.lua'))
vim.cmd('filetype on')

local root = vim.fn.tempname() .. '/[a] project'
vim.fn.mkdir(root, 'p')

---@param name string
---@param lines string[]
local function write(name, lines)
  vim.fn.writefile(lines, vim.fs.joinpath(root, name))
end

--- Waits until a condition holds. The limit is only there to end a test that hangs.
---@param what string
---@param holds fun(): boolean
local function expect(what, holds)
  assert(vim.wait(120000, holds, 20), 'not so: ' .. what)
  print('ok: ' .. what .. '\n')
end

--- The diagnostics of every file, open or not.
---@return string
local function faults()
  local found = vim.tbl_map(function(it)
    return vim.fs.basename(vim.api.nvim_buf_get_name(it.bufnr)) .. ' ' .. it.code
  end, vim.diagnostic.get())
  return table.concat(found, ', ')
end

---@param pattern string
local function go_to(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern) > 0, pattern)
end

--- The server's answer about the cursor.
---@param method string
---@return any
local function ask(method)
  local params = vim.lsp.util.make_position_params(0, 'utf-16')
  return assert(vim.lsp.buf_request_sync(0, 'textDocument/' .. method, params, 120000))[1].result
end

write('project.maxon', {})
write('greet.maxon', { 'export function greet(name String, times Byte)', '\tprint("{name} {times}")', "end 'greet'" })
write('main.maxon', {
  'function main() returns ExitCode',
  '\tvar who = "😀".toUpper()',
  '\tgreet(who, 2)',
  '\treturn 0',
  "end 'main'",
})
vim.cmd.edit(vim.fn.fnameescape(root .. '/main.maxon'))

for _, code in ipairs({ 'E2053', 'E3077' }) do
  expect('the only fault is ' .. code, function() return faults() == 'main.maxon ' .. code end)
  vim.fn.cursor(vim.diagnostic.get(0)[1].lnum + 1, 1)
  vim.lsp.buf.code_action({ apply = true })
end
expect('quick fixes repair both', function() return faults() == '' end)
assert(vim.fn.getline(2):find('let who') and vim.fn.getline(3) == '\tgreet(who, times: 2)')

vim.lsp.inlay_hint.enable(true)
expect('a hint shows the type', function()
  return vim.tbl_get(vim.lsp.inlay_hint.get({ bufnr = 0 }), 1, 'inlay_hint', 'label') == 'String'
end)
go_to('who,')
assert(ask('hover').contents.value:find('who String'))
assert(#ask('documentHighlight') == 2)
assert(ask('completion').items[1].label == 'who')
go_to('2)')
assert(ask('signatureHelp').activeParameter == 1)

write('other.maxon', { 'let broken = nope' })
expect('a new file on disk is checked', function() return faults() == 'other.maxon E2004' end)
os.remove(root .. '/other.maxon')
expect('its faults go with it', function() return faults() == '' end)

go_to('times')
vim.lsp.buf.rename('count')
expect('renaming a label changes the call', function() return vim.fn.getline(3) == '\tgreet(who, count: 2)' end)
vim.cmd('silent wall')
assert(vim.system({ 'maxon', 'check', root }):wait().code == 0, 'and the declaration')

go_to('toUpper')
vim.lsp.buf.definition()
expect('a definition opens the library', function() return vim.fn.getline('.'):find('function toUpper') ~= nil end)
expect('which is served too', function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
assert(vim.bo.readonly or vim.uv.getuid() == 0)
assert(faults() == '')
