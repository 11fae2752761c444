// The import rules of docs/architecture.md.

/** Each may import those before it. Features come next, and app last. */
const SHARED = ['generated', 'core', 'layout', 'recording', 'launch', 'cli', 'shell'];
const FEATURE = '^extension/features/([^/]+)/';
const EDITOR = '^extension/(shell/|app/extension|features/[^/]+/editor/)';
const COMMAND = '^extension/(cli/|app/(cli|start-up|subcommands)|features/[^/]+/cli[./])';
const NOT_PURE = ['^extension/(recording|launch|app)/', `${FEATURE}io/`, EDITOR, COMMAND];
const FEATURE_ENTRY = `${FEATURE}(((io|editor|cli)/)?index|cli)\\.ts$`;

const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

export default {
  forbidden: [
    forbid('no-circles', 'No files import each other in a circle.', {}, { circular: true }),
    {
      ...forbid('no-feature-circles', 'Features use each other one way.', {}, { circular: true }),
      from: { path: '^extension/features/[^/]+$' },
      scope: 'folder',
    },
    ...SHARED.map((folder, index) =>
      forbid(
        `${folder}-imports-down`,
        'A shared folder imports only those before it.',
        { path: `^extension/${folder}/` },
        { path: `^extension/(${[...SHARED.slice(index + 1), 'features', 'app'].join('|')})/` },
      ),
    ),
    forbid(
      'app-is-last',
      'Nothing imports app.',
      { pathNot: '^extension/app/' },
      { path: '^extension/app/' },
    ),
    forbid(
      'through-index',
      'Another feature is used through an index.ts.',
      { path: '^(?:extension/features/|webview/|extension/(?=app/))([^/]+)/' },
      { path: FEATURE, pathNot: ['^extension/features/$1/', FEATURE_ENTRY] },
    ),
    forbid(
      'pure-imports-pure',
      'Pure files and webviews import only pure files.',
      { pathNot: NOT_PURE },
      { path: NOT_PURE },
    ),
    forbid('pure-does-no-io', 'Put it in io/.', { pathNot: NOT_PURE }, { dependencyTypes: ['core'] }),
    forbid(
      'vscode-in-editor',
      'Only editor/ folders, shell and app import vscode, or what does.',
      { pathNot: EDITOR },
      { path: ['^vscode$', '/@types/vscode/', EDITOR] },
    ),
    forbid('command-in-cli', 'Only subcommands print.', { pathNot: COMMAND }, { path: COMMAND }),
    forbid('host-without-webview', 'They share protocol.ts.', { path: '^extension/' }, { path: '^webview/' }),
    forbid(
      'one-toolkit-module',
      'Take controls from webview/shared/toolkit.',
      { pathNot: '^webview/shared/toolkit' },
      { path: '@vscode/webview-ui-toolkit' },
    ),
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
