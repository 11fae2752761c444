/** The names of a generated enum's members, by their numbers. */
export function namesOf<Name extends string>(members: Record<Name, number>): readonly (Name | undefined)[] {
  const names: Name[] = [];
  for (const name in members) names[members[name]] = name;
  return names;
}
