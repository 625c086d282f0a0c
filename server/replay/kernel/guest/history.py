"""The kernel's copy of the log, and `ms`, through which a cell reads it."""

import re
import sqlite3

COLUMNS = "seq step_index kind role name headline content tool_call_id tool_input session_id created_at".split()
MOST_ROWS = 1000
THIN = 3
OPERATORS = ("AND", "OR", "NOT")
READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
# Thai, Japanese and Chinese put no space between words, so each of their characters is indexed as one.
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
# A separator to FTS5, which is taken out of snippets again.
GAP = "\u2063"

SCHEMA = """
DROP TABLE IF EXISTS hist.words;
DROP VIEW IF EXISTS hist.indexed_texts;
DROP TABLE IF EXISTS hist.spaced_texts;
DROP TABLE IF EXISTS hist.conversation_history;
CREATE TABLE hist.conversation_history (
  seq INTEGER, step_index INTEGER, kind TEXT, role TEXT, name TEXT, headline TEXT, tool_call_id TEXT,
  session_id TEXT, created_at TEXT, in_session INTEGER, is_kernel INTEGER, tool_input TEXT, content TEXT);
CREATE INDEX hist.by_seq ON conversation_history (seq);
CREATE TABLE hist.spaced_texts (id INTEGER PRIMARY KEY, spaced TEXT);
CREATE VIEW hist.indexed_texts AS SELECT h.rowid AS id, coalesce(spaced, content) AS content
  FROM conversation_history h LEFT JOIN spaced_texts s ON s.id = h.rowid;
CREATE VIRTUAL TABLE hist.words USING fts5(content, content=indexed_texts, content_rowid=id, tokenize='porter unicode61');
"""


def spaced(text):
    return UNSPACED.sub(rf"{GAP}\g<0>{GAP}", text)


class Payload(str):
    """A text too long to print. It is a str in every way, except that inside a row or a list it shows as a handle."""

    def __repr__(self):
        return f"<Payload of {len(self):,} characters, starting {self[:80]!r}. Slice it, or call .grep(pattern).>"

    def grep(self, pattern, around=120, most=10):
        """The first matches of a regular expression, each with the text around it."""
        matches = zip(range(most), re.finditer(pattern, self, re.IGNORECASE))
        return [self[max(0, match.start() - around) : match.end() + around] for _, match in matches]


class Rows(list):
    """A list of rows. `truncated` is true if the query had more."""

    truncated = False

    def __repr__(self):
        return super().__repr__() + (f" (cut to the first {len(self):,} rows)" if self.truncated else "")


class History:
    def __init__(self):
        self.longest_plain = 0
        self.expanded, self.found = [], []
        self.db = sqlite3.connect(":memory:", isolation_level=None)
        self.db.row_factory = self._row
        # Python notices a deadline only while it runs, so a long query has to call back into it.
        self.db.set_progress_handler(lambda: 0, 20_000)
        self.db.execute("ATTACH ':memory:' AS hist")
        self.clear()

    def _row(self, cursor, values):
        wrap = lambda value: Payload(value) if isinstance(value, str) and len(value) > self.longest_plain else value
        return {column[0]: wrap(value) for column, value in zip(cursor.description, values)}

    def clear(self):
        self.db.executescript(SCHEMA)

    def append(self, rows):
        names = [*COLUMNS, "in_session", "is_kernel"]
        insert = f"INSERT INTO conversation_history ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        with self.db:
            self.db.execute("BEGIN")
            for row in rows:
                rowid = self.db.execute(insert, [row.get(name) for name in names]).lastrowid
                text = spaced(row["content"])
                if text != row["content"]:
                    self.db.execute("INSERT INTO spaced_texts VALUES (?, ?)", (rowid, text))
                self.db.execute("INSERT INTO words (rowid, content) VALUES (?, ?)", (rowid, text))


def terms_of(query):
    """Operators, and quoted terms, so that punctuation in a path or an id is never read as FTS5 syntax."""
    terms = []
    for token in re.findall(r'"[^"]*"\*?|[^\s"]+', query):
        if token not in OPERATORS:
            if re.search(r"[^\W_]", token):
                terms.append('"' + spaced(token.rstrip("*").strip('"')) + '"' + "*" * token.endswith("*"))
        elif terms and terms[-1] in OPERATORS:
            terms[-1] = token
        elif terms:
            terms.append(token)
    return terms[:-1] if terms and terms[-1] in OPERATORS else terms


def filters_of(kind, seq_range, scope, include_self):
    if scope not in ("session", "task", "all"):
        raise ValueError("scope must be 'session', 'task' or 'all'")
    where, values = ["in_session"] * (scope == "session") + ["NOT is_kernel"] * (not include_self), []
    if kind is not None:
        values += [kind] if isinstance(kind, str) else list(kind)
        where.append(f"kind IN ({', '.join('?' * len(values))})")
    if seq_range is not None:
        low, high = seq_range
        where.append("seq BETWEEN coalesce(?, seq) AND coalesce(?, seq)")
        values += [low, high]
    return "".join(f" AND {clause}" for clause in where), values


class Memory:
    """The run's whole history, read-only: search(query), expand(seqs) and sql_query(sql). None of them prints."""

    __slots__ = ("_history",)

    def __init__(self, history):
        self._history = history

    def __repr__(self):
        return f"<ms. {self.__doc__}>"

    def search(self, query, k=10, kind=None, snippet=True, seq_range=None, scope="session", include_self=False):
        """The best k rows by BM25. Words are ANDed; OR, NOT, "a phrase" and prefix* work."""
        terms = terms_of(query)
        if not terms:
            raise ValueError("The query has no word to search for")
        k = max(0, min(k, MOST_ROWS))
        where, values = filters_of(kind, seq_range, scope, include_self)
        text = f"replace(snippet(words, 0, '', '', '…', 40), '{GAP}', '') AS snippet" if snippet else "h.content"
        sql = (
            f"SELECT seq, step_index, kind, role, name, headline, {text} FROM words"
            f" JOIN conversation_history h ON h.rowid = words.rowid WHERE words MATCH ?{where} ORDER BY rank LIMIT ?"
        )
        matching = lambda expression: self._history.db.execute(sql, [expression, *values, k]).fetchall()
        hits = matching(" ".join(terms))
        exact = [hit["seq"] for hit in hits]
        if len(hits) < min(k, THIN) and len(terms) > 1 and not set(terms) & set(OPERATORS):
            wider = [{**hit, "broadened": True} for hit in matching(" OR ".join(terms)) if hit["seq"] not in exact]
            hits = (hits + wider)[:k]
        self._history.found += exact or [hit["seq"] for hit in hits]
        return hits

    def expand(self, seqs, last=None):
        """The full rows for a seq, a hit or a list of either, in the order asked. expand(a, b) gives a to b."""
        select = f"SELECT {', '.join(COLUMNS)} FROM conversation_history WHERE seq BETWEEN ? AND ? ORDER BY rowid"
        if last is not None:
            spans = [(seqs, last)]
        else:
            wanted = [seqs] if isinstance(seqs, (int, str, dict)) else seqs
            spans = [(seq, seq) for seq in (int(one["seq"] if isinstance(one, dict) else one) for one in wanted)]
        rows = [row for span in dict.fromkeys(spans) for row in self._history.db.execute(select, span)]
        self._history.expanded += [row["seq"] for row in rows]
        return rows

    def sql_query(self, sql, params=()):
        """At most 1,000 rows of one SELECT on hist.conversation_history."""
        db = self._history.db
        db.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in READS else sqlite3.SQLITE_DENY)
        try:
            cursor = db.execute(sql, params or ())
            rows = Rows(cursor.fetchmany(MOST_ROWS))
            rows.truncated = cursor.fetchone() is not None
            cursor.close()
        except sqlite3.DatabaseError as error:
            if error.__dict__.get("sqlite_errorname") != "SQLITE_AUTH":
                raise
            raise PermissionError("The log is read-only: use SELECT on hist.conversation_history") from None
        finally:
            db.set_authorizer(None)
        self._history.found += [row["seq"] for row in rows if type(row.get("seq")) is int]
        return rows
