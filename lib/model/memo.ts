const CAPACITY = 50_000;

/** Remembers a result. A full memo starts again, which bounds its memory in a process that lives long. */
export function remember<Key, Value>(memo: Map<Key, Value>, key: Key, value: Value): Value {
  if (memo.size >= CAPACITY) memo.clear();
  memo.set(key, value);
  return value;
}
