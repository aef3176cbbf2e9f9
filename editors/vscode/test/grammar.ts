// Tests the grammar with the tokenizer that VS Code uses. On the repository's own sources, the compiler's lexer is the
// judge: it is asked through `maxon lsp-server`, which must be on the path.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as rpc from "vscode-jsonrpc/node";
import * as oniguruma from "vscode-oniguruma";
import * as textmate from "vscode-textmate";

const REPOSITORY = join(__dirname, "../../..");
const SOURCES = ["examples", "bench", "tests/programs", "maxon-sema/library"];

const grammar: Promise<textmate.IGrammar> = (async () => {
  await oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const file = join(__dirname, "../syntaxes/maxon.tmLanguage.json");
  const registry = new textmate.Registry({ onigLib: Promise.resolve(oniguruma), loadGrammar: () => Promise.resolve(null) });
  return registry.addGrammar(textmate.parseRawGrammar(readFileSync(file, "utf8"), file));
})();

/** For each line, the innermost scope of each of its UTF-16 units. */
async function scopes(text: string): Promise<string[][]> {
  const tokenizer = await grammar;
  let state = textmate.INITIAL;
  return text.split(/\r?\n/).map((line: string): string[] => {
    const { tokens, ruleStack } = tokenizer.tokenizeLine(line, state);
    state = ruleStack;
    return tokens.flatMap((it) => Array<string>(it.endIndex - it.startIndex).fill(it.scopes.at(-1) ?? ""));
  });
}

void test("words are coloured by where they stand", async () => {
  const samples: [line: string, word: string, scope: string][] = [
    ["while n > 0 'down'", "'down'", "entity.name.label"],
    ["let letter = 'd'", "'d'", "string.quoted.single"],
    ["end 'f'", "'f'", "entity.name.label"],
    ["let handle = spawn Counter.create()", "spawn", "keyword.control"],
    ["let spawn = 3", "spawn", "variable.other"],
    ["module function helper()", "module", "storage.modifier"],
    ["module function helper()", "helper", "entity.name.function"],
    ["print(token.type)", "type", "variable.other.property"],
    ['print("{pad(n, width: 4):08} // on")', "4", "constant.numeric"],
    ['print("{pad(n, width: 4):08} // on")', ":08", "string.other.format"],
    ['print("{pad(n, width: 4):08} // on")', "// on", "string.quoted.double"],
    ['print("\\{plain}")', "plain", "string.quoted.double"],
    ['print("never closed\nreturn', "return", "keyword.control"],
  ];
  for (const [text, word, scope] of samples) {
    const at = text.split("\n").at(-1)?.indexOf(word) ?? -1;
    const found = (await scopes(text)).at(-1)?.slice(at, at + word.length);
    assert.deepEqual(new Set(found), new Set([`${scope}.maxon`]), `${word} in ${text}`);
  }
});

/** The scopes that agree with each of the server's classes. Any other class is a name. */
const AGREEING: Record<string, RegExp | undefined> = {
  comment: /^comment/,
  number: /^constant\.numeric/,
  string: /^(string|constant\.character|entity\.name\.(label|function\.test))/,
  decorator: /^(entity\.name\.(label|function\.test)|string\.quoted\.single)/,
  // The server calls a word a keyword whenever the lexer does, also where it names a member.
  keyword: /^(keyword|storage|(variable|constant)\.language|variable\.other\.property|entity\.name\.function)/,
};
const NAME = /^(?!string|comment|constant\.numeric|source)/;

void test("the repository's sources are coloured as the compiler reads them", async (context) => {
  const server = spawn("maxon", ["lsp-server"], { stdio: ["pipe", "pipe", "inherit"] });
  context.after(() => server.kill());
  const connection = rpc.createMessageConnection(server.stdout, server.stdin);
  connection.listen();
  type Initialized = { capabilities: { semanticTokensProvider: { legend: { tokenTypes: string[] } } } };
  const { capabilities } = await connection.sendRequest<Initialized>("initialize", { capabilities: {} });
  const classes = capabilities.semanticTokensProvider.legend.tokenTypes;

  const files = SOURCES.flatMap((folder: string): string[] =>
    readdirSync(join(REPOSITORY, folder), { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
  ).filter((file: string) => file.endsWith(".maxon"));
  assert.ok(files.length > 100);
  for (const file of files) {
    const textDocument = { uri: "untitled:sample", languageId: "maxon", version: 1, text: readFileSync(join(REPOSITORY, file), "utf8") };
    await connection.sendNotification("textDocument/didOpen", { textDocument });
    const { data } = await connection.sendRequest<{ data: number[] }>("textDocument/semanticTokens/full", { textDocument });
    const lines = await scopes(textDocument.text);
    assert.ok(data.length > 0, file);
    let [line, column] = [0, 0];
    for (let at = 0; at < data.length; at += 5) {
      const [down, right, length, kind] = data.slice(at, at + 4);
      [line, column] = [line + down, down === 0 ? column + right : right];
      for (const scope of lines[line].slice(column, column + length)) {
        assert.match(scope, AGREEING[classes[kind]] ?? NAME, `${file}:${line + 1}:${column + 1} is a ${classes[kind]}, not ${scope}`);
      }
    }
  }
  connection.dispose();
});
