"""PEM, OpenSSH and PGP private keys."""

from raycorpus.text.pii.rules import Kind, Rule
from raycorpus.text.pii.scan import Trigger

_KEY_LABEL = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_HEADERS = r"(?:\s{0,16}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\0]{0,120}){0,4}"
_RULES = [
    Rule(  # to its END line or, if that is cut off, to the end of its Base64
        Trigger(("PRIVATE KEY",), 48, 1 << 15),
        rf"-{{4,5}} ?BEGIN {_KEY_LABEL}{_KEY_HEADERS}[\s\"'>#*+,]{{0,64}}[A-Za-z0-9+/\\]{{8}}"
        rf"(?:(?:(?!----)[\s -~]){{0,32000}}+-{{4,5}} ?END {_KEY_LABEL}"
        r"|[A-Za-z0-9+/=\\]{8,}+(?:\s{1,16}(?:[A-Za-z0-9+/=\\]{16,}+|[A-Za-z0-9+/]*+=++))*+)",
    )
]

KIND = Kind("private keys", _RULES, field_rules=_RULES)
