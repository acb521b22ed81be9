// Terraform reads every string as a template, and normalises its Unicode. These keep text as it was written.

function escapeCharacter(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  return code > 0xffff ? `\\U${code.toString(16).padStart(8, '0')}` : `\\u${code.toString(16).padStart(4, '0')}`;
}

/** A YAML document in plain ASCII, with no `${` or `%{` for Terraform to evaluate and no `<no value>` for Helm to erase. */
export function inertYaml(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/[^\n -~]|[$%](?=\{)|</gu, escapeCharacter);
}

/** For an argument that Terraform passes on as it is. */
export function literal(text: string): string {
  return text.replace(/([$%])\{/g, '$1$1{');
}

/** A string inside a Terraform expression. */
export function quoted(text: string): string {
  return `"${text.replace(/[^ -~]|["\\$%]/gu, escapeCharacter)}"`;
}

/** An expression for a value as JSON in base64, which no parser on the way to a chart can misread. */
export function encodedJson(value: unknown): string {
  return quoted(Buffer.from(JSON.stringify(value)).toString('base64'));
}

export function interpolate(expression: string): string {
  return `\${${expression}}`;
}
