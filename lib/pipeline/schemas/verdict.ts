export type Keys = readonly (string | number)[];

export interface SchemaProblem {
  code: 'unknown-field' | 'invalid-field' | 'missing-field' | 'unserved-version' | 'unknown-kind';
  /** The path from the object's root to the field. */
  keys: Keys;
  message: string;
  fix: string;
  /** A misspelt name or a wrong type, which no other version of the schema is likely to allow. */
  isSlip?: boolean;
  /** The value is a null where none is allowed. */
  isNull?: boolean;
  /** Two items of a list have one key. In a built-in kind, only server-side apply refuses that. */
  isRepeat?: boolean;
}

export interface SchemaVerdict {
  /** Where the schema came from; `none` if none is known. */
  source: 'builtin' | 'pinned' | 'supplied' | 'none';
  problems: readonly SchemaProblem[];
  /** One sentence for each thing that could not be judged. */
  skipped: readonly string[];
}

/** Tells a placeholder, whose real value is not known yet, from other text. */
export type IsUnknown = (text: string) => boolean;
