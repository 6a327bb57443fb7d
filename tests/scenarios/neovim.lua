-- Uses each feature on the open ctx.kdl through Neovim's own client, and prints what the editor then holds.
local function say(...)
  io.stdout:write(table.concat({ ... }, " "), "\n")
end

local function wait(condition)
  assert(vim.wait(60000, condition, 10), "timed out")
end

local function ask(method, line, column, more)
  vim.api.nvim_win_set_cursor(0, { line, column })
  local params = vim.tbl_extend("error", vim.lsp.util.make_position_params(0, "utf-16"), more or {})
  return select(2, next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 60000))).result
end

local function edit()
  local start = vim.lsp.start or vim.lsp.start_client
  vim.lsp.buf_attach_client(0, start({ name = "ctx", cmd = { vim.env.CTX, "lsp" } }))
  wait(function() return #vim.diagnostic.get(0) > 0 end)
  local problem = vim.diagnostic.get(0)[1]
  say("diagnostic:", problem.code, vim.fn.getline(problem.lnum + 1):sub(problem.col + 1, problem.end_col))

  local here = { line = problem.lnum, character = 0 }
  local fix = ask("codeAction", 2, 0, { range = { start = here, ["end"] = here }, context = { diagnostics = {} } })[1]
  say("fix:", fix.title)
  vim.lsp.util.apply_workspace_edit(fix.edit, "utf-16")
  wait(function() return #vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR }) == 0 end)

  local planner = vim.tbl_filter(function(item) return item.label == "planner" end, ask("completion", 3, 16))[1]
  vim.lsp.util.apply_text_edits({ planner.textEdit }, vim.api.nvim_get_current_buf(), "utf-16")
  say("hover:", ask("hover", 3, 16).contents.value:match("about %d+ tokens"))
  say("definition:", vim.fn.fnamemodify(vim.uri_to_fname(ask("definition", 2, 26)[1].uri), ":."))
  local edits = ask("formatting", 1, 0, { options = { tabSize = 4, insertSpaces = true } })
  vim.lsp.util.apply_text_edits(edits, vim.api.nvim_get_current_buf(), "utf-16")
  vim.cmd("silent write")
end

local done, problem = pcall(edit)
if not done then
  say(problem)
end
vim.cmd(done and "qall!" or "cquit")
