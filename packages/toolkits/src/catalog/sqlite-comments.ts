const TOKEN =
  /--[^\n]*|\/\*[^]*?(?:\*\/|$)|'(?:[^']|'')*'|"(?:[^"]|"")*"|`(?:[^`]|``)*`|\[[^\]]*\]|[\w$\u0080-\uffff]+|[(),\n]/g;

/**
 * SQLite has no comments but those in a CREATE statement. One belongs to the column on its line, or else to the next
 * column. The others are the table's, and are under the key `undefined`.
 */
export function commentsIn(statement: string, columns: readonly string[]): Map<string | undefined, string> {
  const comments = new Map<string | undefined, string>();
  const add = (owner: string | undefined, texts: string[]): void => {
    const text = [comments.get(owner), ...texts].filter(Boolean).join(' ');
    if (text) comments.set(owner, text);
  };
  const waiting: string[] = [];
  let depth = 0;
  let column: string | undefined;
  let isBetweenColumns = false;
  let isNewLine = false;

  for (const [token] of statement.matchAll(TOKEN)) {
    if (token === '\n') {
      isNewLine = true;
    } else if (token.startsWith('--') || token.startsWith('/*')) {
      const text = token.replace(/^--|^\/\*|\*\/$/g, '').trim();
      if (isBetweenColumns && isNewLine) waiting.push(text);
      else add(depth > 0 ? column : undefined, [text]);
    } else {
      if (isBetweenColumns) {
        const name = unquote(token);
        column = columns.includes(name) ? name : undefined;
        add(column, waiting.splice(0));
      }
      depth += Number(token === '(') - Number(token === ')');
      isBetweenColumns = depth === 1 && (token === '(' || token === ',');
      isNewLine = false;
    }
  }
  return comments;
}

function unquote(token: string): string {
  const quote = token.charAt(0);
  if (quote === '[') return token.slice(1, -1);
  return '"\'`'.includes(quote) ? token.slice(1, -1).replaceAll(quote + quote, quote) : token;
}
