import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';

/** The page of the panel built from `webview/NAME`. It holds no text of the user's. */
export function pageOf(webview: vscode.Webview, bundles: vscode.Uri, name: string): string {
  const nonce = randomUUID();
  const address = (suffix: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(bundles, `${name}.${suffix}`)).toString();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource} 'nonce-${nonce}'`,
    `font-src ${webview.cspSource}`,
  ].join('; ');
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta property="csp-nonce" content="${nonce}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="stylesheet" href="${address('css')}">
  </head>
  <body>
    <div id="root" data-panel="${name}"></div>
    <script nonce="${nonce}" src="${address('js')}"></script>
  </body>
</html>`;
}
