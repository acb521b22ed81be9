const CAPACITY = 50_000;

/** Remembers a result. A full memo starts again, which bounds its memory in a process that lives long. */
export function remember<Key, Value>(memo: Map<Key, Value>, key: Key, value: Value): Value {
  if (memo.size >= CAPACITY) memo.clear();
  memo.set(key, value);
  return value;
}

/** `compute`, once for each object. */
export function memoized<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const memo = new WeakMap<Key, Value>();
  return (key) => {
    if (!memo.has(key)) memo.set(key, compute(key));
    return memo.get(key) as Value;
  };
}
