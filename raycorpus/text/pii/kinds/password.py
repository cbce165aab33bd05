"""Passwords in URLs: before the host, as in `user:password@host`, or as a parameter."""

from raycorpus.text.pii.context import Found, words
from raycorpus.text.pii.parameters import is_placeholder, rules_for_fields, rules_for_text
from raycorpus.text.pii.rules import AT_SIGN, NOT_A_MASK, Kind, Rule, also_escaped

_NAMES = {
    "password passwd passphrase passcode pwd ^pw ^psw": "",
    "password_confirmation password_confirm password1 password2": "",
    "^pass": r"(?!\d{1,3}\b)",
}

# A password may hold an `@`, so it ends at the last one. Digits before a path are a port.
USER = r":\\?/\\?/[\w.%+@$~{}-]{0,128}+(?<!mailto):(?!\d{1,5}[/?])"
PASSWORD_CHARACTER = r"[!#-&(-+\--.0-;=?-_a-~]"
_BASE64 = r"[A-Za-z0-9+/=]{20,256}"
_HOST = r"@(?=[\w\[${<%])"
_IN_URL = rf"{USER}{NOT_A_MASK}(?P<value>{PASSWORD_CHARACTER}{{1,256}}|{_BASE64}){_HOST}"
_IN_FIELD = (
    r"(?:\A|[\0:])\\?/\\?/[^\0\s/:?#\"]{0,128}+(?<!mailto):(?!\d{1,5}[/?])"
    rf"{NOT_A_MASK}(?P<value>[^\0\s/\"]{{1,512}}|{_BASE64})@"
)
# With no scheme, as database drivers take it. Without a digit it could be `ssh:root@10.0.0.1`.
_WITHOUT_SCHEME = (
    rf"(?<![\w/:.-])\w{{1,32}}+:(?!//|\d{{1,5}}@){NOT_A_MASK}(?=[^@\s\d]{{0,63}}\d)"
    rf"(?P<value>{PASSWORD_CHARACTER}{{4,64}})@(?:tcp\(|localhost\b|\d{{1,3}}(?:\.\d{{1,3}}){{3}})"
)
_EXAMPLE_HOST = words(r"@(?:[\w-]+\.)*example\.(?:com|net|org)\b")


def _is_real(found: Found) -> bool:
    is_a_short_word = len(found.text) < 6 and found.text.isalpha()
    return not (
        is_placeholder(found.text) or (is_a_short_word and _EXAMPLE_HOST.match(found.after))
    )


KIND = Kind(
    "passwords",
    [
        *also_escaped(Rule(AT_SIGN, _IN_URL, _is_real, since=2)),
        Rule(AT_SIGN, _WITHOUT_SCHEME, _is_real, since=2),
        *rules_for_text(_NAMES),
    ],
    field_rules=[
        *also_escaped(Rule(AT_SIGN, _IN_FIELD)),
        Rule(AT_SIGN, _WITHOUT_SCHEME),
        *rules_for_fields(_NAMES),
    ],
)
