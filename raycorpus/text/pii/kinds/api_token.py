"""The tokens of well-known services, and JSON Web Tokens."""

import re

from raycorpus.text.pii.rules import Kind, Rule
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
_RULES = [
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

KIND = Kind("API tokens", _RULES)
