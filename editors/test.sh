#!/usr/bin/env bash
# Tests the grammar, packages the VS Code extension, and drives the server from Neovim.
# It needs `maxon`, Node.js 20 and Neovim 0.11 or later on the path.
set -euo pipefail
cd "$(dirname "$0")"

nvim --clean -l neovim/test.lua
cd vscode
npm ci --no-audit --no-fund
npm run lint
npm test
npm run package
