import { Option } from 'commander';
import type { CodeRules } from '../core/source';
import { resolveRules } from '../recording/debug-info/own-code';
import { repeatable } from './options';

export interface CodeFlags {
  readonly ownCode?: readonly string[];
  readonly libraryCode?: readonly string[];
}

export function ownCodeOption(): Option {
  return new Option(
    '--own-code <path>',
    'take this folder, file or library as your own; may be repeated',
  ).argParser(repeatable);
}

export function libraryCodeOption(): Option {
  return new Option(
    '--library-code <path>',
    'put calls from this folder, file or library at their callers; may be repeated',
  ).argParser(repeatable);
}

export function codeRulesOf({ ownCode, libraryCode }: CodeFlags): CodeRules | undefined {
  return (
    (ownCode ?? libraryCode) &&
    resolveRules({ own: ownCode ?? [], library: libraryCode ?? [] }, process.cwd())
  );
}
