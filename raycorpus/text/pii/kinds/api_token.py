"""The tokens of well-known services, JSON Web Tokens, and whatever a URL names as a token."""

import re

from raycorpus.text.pii.parameters import rules_for_fields, rules_for_text
from raycorpus.text.pii.rules import AT_SIGN, Kind, Rule, also_escaped
from raycorpus.text.pii.scan import Trigger

# What follows each well-known prefix.
_TOKENS = {
    ("AKIA", "ASIA"): r"[A-Z0-9]{16}\b",  # AWS
    ("LTAI",): r"[A-Za-z0-9]{12,}",  # Alibaba Cloud
    ("AKID",): r"[A-Za-z0-9]{28,}",  # Tencent Cloud
    ("AIza", "ya29.", "GOCSPX-"): r"[\w-]{28,}",  # Google
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"): r"\w{30,}",
    ("glpat-", "pypi-AgE"): r"[\w-]{20,}",
    ("xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"): r"\d[\w-]{10,}",  # Slack
    ("hooks.slack.com/services/",): r"[\w/]{30,}",
    ("sk-",): r"(?:(?:proj|ant|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20}[\w-]*)",  # model APIs
    ("sk_live_", "sk_test_", "rk_live_", "whsec_"): r"[A-Za-z0-9]{16,}",  # Stripe
    ("hf_", "npm_", "gsk_"): r"[A-Za-z0-9]{30,}",
    ("SG.",): r"[\w-]{22}\.[\w-]{43}",  # SendGrid
}
_SHAPES = [
    *(
        Rule(
            Trigger(prefixes, 8, 1024, one_word=True),
            rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, prefixes))}){rest}",
        )
        for prefixes, rest in _TOKENS.items()
    ),
    Rule(
        Trigger(("eyJ",), 8, 1 << 14, one_word=True),
        r"(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{16,}",
    ),
    Rule(
        Trigger(("secret_access_key", "SECRET_ACCESS_KEY", "SecretAccessKey"), 0, 96),
        r"(?i:key)[ \"':=\\]{1,12}(?P<value>[A-Za-z0-9/+]{40,})",
    ),
]


def _random(length: int) -> str:
    """At least so many characters of Base64 or hexadecimal, with a digit and a letter."""
    character = r"(?:[\w+/=.~-]|%(?i:2b|2f|3d))"
    return rf"(?={character}{{0,64}}?\d)(?={character}{{0,64}}?[A-Za-z]){character}{{{length}}}"


# The vaguer names also hold ids and search words, so their values must look random.
_NAMES = {
    "token secret signature credential authorization ^jwt": "",
    "api_key app_key access_key access_key_id secret_key auth_key private_key session_key": "",
    "session_id sess_id": r"(?!\d{1,6}\b)",
    "^sig ^sign ^auth ^hmac ^session ^sid ^gsid ticket": _random(8),
    "^key ^code": _random(16),
}
_RULES = [
    *(rule for shape in _SHAPES for rule in also_escaped(shape)),
    Rule(  # in place of a user's name
        AT_SIGN,
        r"://(?=[\w-]{0,64}?\d)(?P<value>[\w-]{20,256}+)(?::(?:x-oauth-basic)?)?@",
        since=2,
    ),
]

KIND = Kind(
    "API tokens",
    [*_RULES, *rules_for_text(_NAMES)],
    field_rules=[*_RULES, *rules_for_fields(_NAMES)],
)
