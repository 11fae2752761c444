const { existsSync } = require('node:fs');
const vscode = require('vscode');

exports.activate = () => ({
  environments: {
    getActiveEnvironmentPath(resource) {
      const path = vscode.workspace.getConfiguration('python', resource).get('defaultInterpreterPath');
      return { id: path, path };
    },
    resolveEnvironment: async ({ path }) =>
      existsSync(path) ? { executable: { uri: vscode.Uri.file(path) } } : undefined,
  },
});
