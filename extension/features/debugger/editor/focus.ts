import * as vscode from 'vscode';
import { groupBy } from '../../../core/collections';
import { nameFocus } from '../../../core/debug-wording';
import { type DebugStatus, type Focus, parseRankSet, requireRanks } from '../../../core/debugging';
import { nameRanks } from '../../../core/rank-set';
import { messageOf } from '../../../core/user-error';
import { baseName } from '../../../core/wording';
import { withoutIcons } from '../../../shell/shell';

const NAMED_SETS = 'rankSets';
const FORGET: vscode.QuickInputButton = {
  iconPath: new vscode.ThemeIcon('trash'),
  tooltip: 'Forget This Set',
};

type NamedSet = Required<Extract<Focus, { kind: 'set' }>>;

interface Choice extends vscode.QuickPickItem {
  readonly take: () => Promise<Focus | undefined> | Focus;
  readonly name?: string;
}

/** The sets of ranks that the user has named. They last as long as the workspace. */
export class NamedSets {
  constructor(private readonly state: vscode.Memento) {}

  get all(): readonly NamedSet[] {
    return this.state.get<NamedSet[]>(NAMED_SETS, []);
  }

  async askToName(ranks: readonly number[]): Promise<Focus | undefined> {
    const typed = await vscode.window.showInputBox({
      title: 'Name the Set',
      prompt: `A name for ${nameRanks(ranks)}, kept for this workspace.`,
      placeHolder: 'boundary',
      ignoreFocusOut: true,
    });
    const name = typed?.trim();
    if (!name) return undefined;
    const set: NamedSet = { kind: 'set', name, ranks };
    await this.state.update(NAMED_SETS, [...this.without(name), set]);
    return set;
  }

  async forget(name: string | undefined): Promise<void> {
    await this.state.update(NAMED_SETS, this.without(name));
  }

  private without(name: string | undefined): NamedSet[] {
    return this.all.filter((set) => set.name !== name);
  }
}

/** Lets the user pick one of the common rank sets, or type a set. */
export async function askForFocus(status: DebugStatus, named: NamedSets): Promise<Focus | undefined> {
  const picker = vscode.window.createQuickPick<Choice>();
  const list = (): void => {
    picker.items = [...typedChoice(picker.value, status), ...usualChoices(status, named)];
  };
  picker.title = `Focus: ${nameFocus(status.focus)}`;
  picker.placeholder = 'Pick the ranks that continue and step, or type them, as in 0,4-7';
  picker.ignoreFocusOut = true;
  picker.onDidChangeValue(list);
  picker.onDidTriggerItemButton(({ item }) => named.forget(item.name).then(list));
  list();
  picker.show();
  const choice = await new Promise<Choice | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]));
    picker.onDidHide(() => resolve(undefined));
  });
  picker.dispose();
  return choice?.take();
}

function typedChoice(text: string, status: DebugStatus): Choice[] {
  if (!/^\s*\d/.test(text)) return [];
  const take = (): Focus => ({ kind: 'set', ranks: ranksOf(text, status) });
  try {
    return [{ label: `$(target) Focus on ${nameFocus(take())}`, alwaysShow: true, take }];
  } catch (error) {
    return [{ label: `$(warning) ${withoutIcons(messageOf(error))}`, alwaysShow: true, take }];
  }
}

function ranksOf(text: string, status: DebugStatus): number[] {
  const ranks = parseRankSet(text);
  requireRanks(ranks, status.size);
  return ranks;
}

function usualChoices({ focus, ranks }: DebugStatus, named: NamedSets): Choice[] {
  const byLine = [
    ...groupBy(
      ranks.filter(({ location }) => location),
      ({ location }) => JSON.stringify(location),
    ).values(),
  ];
  const atLines = byLine.map((alike): Choice => {
    const set = alike.map(({ rank }) => rank);
    const { file = '', line = 0 } = alike[0].location ?? {};
    return {
      label: `$(debug-stackframe) At ${withoutIcons(baseName(file))}:${line}`,
      description: nameRanks(set),
      take: () => ({ kind: 'set', ranks: set }),
    };
  });
  return [
    { label: '$(layers) All Ranks', take: () => ({ kind: 'all' }) },
    {
      label: '$(circle-filled) One Rank',
      description: 'the one selected in the Call Stack view',
      take: () => ({ kind: 'one' }),
    },
    ...named.all.map((set) => ({
      label: `$(tag) ${withoutIcons(set.name)}`,
      description: nameRanks(set.ranks),
      name: set.name,
      buttons: [FORGET],
      take: () => set,
    })),
    ...(atLines.length > 1 ? atLines : []),
    ...(focus.kind === 'set'
      ? [
          {
            label: '$(edit) Name This Set…',
            description: nameRanks(focus.ranks),
            take: () => named.askToName(focus.ranks),
          },
        ]
      : []),
  ];
}
