// Starts `maxon lsp-server` for Maxon files. Everything else that the extension gives is data in package.json.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  context.subscriptions.push(
    vscode.commands.registerCommand("maxon.restart", restart),
    vscode.workspace.onDidChangeConfiguration(async (change: vscode.ConfigurationChangeEvent): Promise<void> => {
      if (change.affectsConfiguration("maxon")) {
        await restart();
      }
    }),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  if (running?.isRunning()) {
    await running.dispose();
  }
}

async function restart(): Promise<void> {
  await deactivate();
  const settings = vscode.workspace.getConfiguration("maxon");
  const command = settings.get<string>("path", "maxon");
  const args = ["lsp-server", ...settings.get<string[]>("arguments", [])];
  const documentSelector = ["file", "untitled"].map((scheme: string) => ({ scheme, language: "maxon" }));
  client = new LanguageClient("maxon", "Maxon", { command, args }, { documentSelector });
  try {
    await client.start();
  } catch {
    void vscode.window.showErrorMessage(`Could not run "${command}". Install it, or give its path in the setting maxon.path.`);
  }
}
