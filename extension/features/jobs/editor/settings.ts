import * as v from 'valibot';
import * as vscode from 'vscode';
import { UserError } from '../../../core/user-error';

const SETTINGS = v.object({
  capture: v.message(v.picklist(['sampled', 'full']), '"sampled" or "full"'),
  diskBudgetMiB: v.nullable(v.message(v.pipe(v.number(), v.minValue(0)), 'a size in MiB, or 0 for no limit')),
  replayUserOps: v.message(v.boolean(), 'true or false'),
  checkKernels: v.message(v.boolean(), 'true or false'),
  networkInterface: v.message(v.string(), 'the name or address of an interface'),
  keepRecordings: v.message(v.pipe(v.number(), v.integer(), v.minValue(0)), 'a whole number, 0 or more'),
});

/** VS Code marks a wrong value in settings.json but hands it over all the same. */
export function readSettings(): v.InferOutput<typeof SETTINGS> {
  const result = v.safeParse(SETTINGS, vscode.workspace.getConfiguration('rankscope'));
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new UserError(
    `The setting rankscope.${v.getDotPath(issue) ?? ''} is ${issue.received}.`,
    `Set it to ${issue.message}.`,
  );
}
