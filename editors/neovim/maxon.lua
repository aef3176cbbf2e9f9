-- Maxon for Neovim 0.11 or later. Copy this file to ~/.config/nvim/plugin/.

vim.filetype.add({ extension = { maxon = 'maxon' } })
vim.lsp.config('maxon', {
  cmd = { 'maxon', 'lsp-server' },
  filetypes = { 'maxon' },
  root_markers = { 'project.maxon' },
})
vim.lsp.enable('maxon')
