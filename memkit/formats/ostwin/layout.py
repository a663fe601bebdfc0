"""The names and limits that OSTwin fixes."""

LEDGER = "ledger.jsonl"
INDEX = "index.json"
CHANNEL = "channel.jsonl"
KINDS = ("artifact", "decision", "interface", "convention", "warning", "code")
LIMITS = {"summary": 4096, "detail": 16_384}
QUERY_CAP = 50
