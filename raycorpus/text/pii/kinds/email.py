"""E-mail addresses, plain or disguised, but not the logins and file names that look like them."""

import re

from raycorpus.text.pii.context import Found, words
from raycorpus.text.pii.domains import TOP_LEVEL_DOMAINS
from raycorpus.text.pii.kinds.password import PASSWORD_CHARACTER, USER
from raycorpus.text.pii.rules import AT_SIGN, Exemption, Kind, Rule, also_escaped
from raycorpus.text.pii.scan import Trigger

_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏ"
_START = rf"(?<![{_LETTER}_])(?<![{_LETTER}_][.+-])"
_LOCAL = rf"{_START}[{_LETTER}_](?:[{_LETTER}_.%+-]|'(?=[A-Za-z])){{0,127}}+"
_DOMAIN = (
    rf"(?:[{_LETTER}][{_LETTER}_-]{{0,62}}+\.){{1,12}}(?:xn--[a-z0-9-]+|[A-Za-z]{{2,63}}+)"
    r"|[一-鿿A-Za-z0-9-]{1,16}+[.。](?:中国|中國|公司|网络|(?:com|net|org)(?:[.。]cn)?\b|cn\b)"
)
_DOT = r"(?:\.| ?[\[(](?i:dot)[\])] ?| (?i:dot) )"
_SPELLED_DOMAIN = rf"(?:[\w-]{{1,63}}+{_DOT}){{1,6}}[A-Za-z]{{2,24}}"
_PROVIDERS = ("qq", "163", "126", "139", "sina", "sohu", "foxmail", "gmail", "hotmail", "outlook")

_CUE = words(r"[邮郵信]箱|[邮郵]件|[电電][邮郵]|[联聯][系繫络絡]|mail|contact|reach|write to")
_NOT_A_MAILBOX = words(
    r"\.(?:png|jpe?g|gif|svg|webp|js|css|json|html|conf|service|socket|timer)\Z"  # logo@2x.png
    r"|\Agit@git(?:hub|lab|ee)\.com\Z"
    r"|\A(?:zlib|\w+-[\w-]+)@(?:openssh\.com|libssh\.org)\Z"  # the names of SSH's ciphers
)
_LOGIN_BEFORE = words(
    r"(?<![\w./-])(?:ssh|ssh-copy-id|sftp|mosh)(?: +-\w+(?: +[^\s-]\S*)?)* +\Z|\b(?:ssh|sftp)://\Z"
    r"|broadcast message from \Z"
)
_LOGIN_AFTER = words(
    r":(?:[/~](?!/)|[\w./-]+\.git\b)|(?: [~/][\w/.-]*)?\][$#]"
)  # a remote path, or a shell's prompt
_METHOD = words(r"\.[a-z]{7,}\Z")


def _is_mailbox(found: Found) -> bool:
    is_login = _LOGIN_BEFORE.search(found.before) or _LOGIN_AFTER.match(found.after)
    is_product = found.after.startswith("(") and _METHOD.search(found.text)  # a@b.reshape(3, 3)
    return not (is_login or is_product or _NOT_A_MAILBOX.search(found.text))


# Also where the next word touches it, as in `a@163.comQQ` and `a@hku.hkTel`.
_USUAL_ENDING = re.compile(
    r"[.。](?:(?i:com|net|org|edu|gov|cn|hk|tw)(?![a-z_])|com(?:.?\Z|[A-Z])"
    r"|(?:com|net|org|cn|hk|tw)(?:qq|tel|fax|phone|mail|http|www|wap)|xn--|[一-鿿])"
)
_JUST_LABELLED = words(r"(?:[邮郵信]箱|[电電][邮郵]|\be-?mail|\bmailto)[ :=为為是<]{1,4}\Z")
_OBJECT = words(r"(?:self|cls|this)\.(?!com\b|org\b)|(?:np|jnp|torch|tf)\.(?!com|org|net|edu|gov)")
_ATTRIBUTE = re.compile(r"\.(?:data|dot|mT|mH|py|foo|bar)\Z")  # also top-level domains
_CALLED = words(r"\((?:[)'\"]|-?\d\d?[,)])|\[:")
_METHOD_OR_DOMAIN = words(r"\.(?:to|mm|mv|map|run|post|group|new|next|call|select|save)\Z")
_ASSIGNED = words(r"(?:[\w\])] [-+*]?= |\breturn )[(-]*\Z")
_NOT_A_HOST = re.compile(
    r"(?!.*\.(?i:com|org|edu|gov|cn)\Z)"
    r"(?:(?:this|super)@[A-Z].*|this@[a-z]+[A-Z].*"  # Kotlin's labels
    r"|this@(?:apply|run|with|let|also|launch|async|outer|inner)\..*"
    r"|[A-Za-z]\w*@(?:\d\d?|100|[kKN])\.[A-Z][a-z]+)"  # a metric, then a sentence: Recall@10.In
)
_SURELY_MAIL = words(r"\.(?:com|org|edu|gov|cn|hk|tw|ac\.\w\w|co\.\w\w)\b|[一-鿿]")
_ABOUT_A_PERSON = words(
    r"mail|author|contact|owner|admin|user|sender|recipient|maintainer|addr|login|account|://"
    r"|\b(?:to|from|b?cc) ?[=:]"
)
_EXPRESSION = r"[\w .,()\[\]*+/@-]{0,80}"
_STATEMENT = words(
    rf"(?:(?:[\w\])] [-+*/]?= |\A\s*\w\w?[-+*]?=|(?:\A|: )\s*(?:return|yield|assert) )"
    rf"(?:{_EXPRESSION}[-+*/(\[,] ?)?|lambda [\w, ]+: )\Z"
)
_ARGUMENT = words(rf"\w[(\[](?:{_EXPRESSION}[-+*/(\[,=] ?)?\Z|\b(?:if|while) \Z")
_OPERATOR_AFTER = words(r"\)* (?:[+*]|\*\*|[=!<>]=) [\w(]")
_TENSOR = words(
    r"(?:[a-z]\d?|mat|matrix|vec|attn|inputs?|hidden|feats?|weights?|self\.\w+)(?:\.t)?"
)
_VARIABLE = words(
    r"(?:\w*_)?(?:[a-z]|layers?|cfg|conf|config|model|module|params?|args|opts?|block|head|encoder"
    r"|decoder|weights?|state|batch|obj|ctx|df|proj|fc|linear|emb|mlp|attn|net)\d*\."
)
_USER_BEFORE = words(rf"{USER}{PASSWORD_CHARACTER}*\Z")
_MESSAGE_ID_BEFORE = words(r"\b(?:message-id|content-id|in-reply-to)\b[^<@]{0,16}<\Z")


def _is_a_product(found: Found, name: str, domain: str) -> bool:
    """In an expression. Settings have that form too, so the names must also be those of code."""
    if _SURELY_MAIL.search(domain) or domain.lower().partition(".")[0] in _PROVIDERS:
        return False
    if _ABOUT_A_PERSON.search(found.line_before):
        return False
    is_operand = _OPERATOR_AFTER.match(found.after)
    if is_operand or _STATEMENT.search(found.line_before):
        return bool(_TENSOR.fullmatch(name) or _VARIABLE.match(domain))
    return bool(_ARGUMENT.search(found.line_before) and _VARIABLE.match(domain))


def _is_code(found: Found) -> bool:
    """A matrix product, a decorator that touches the word before it, or a name with a variant."""
    name, sign, domain = (part.strip() for part in found.text.partition("@"))
    if not sign or " " in domain or _JUST_LABELLED.search(found.before):
        return False
    if _OBJECT.match(domain) or _NOT_A_HOST.fullmatch(found.text):
        return True
    if _is_a_product(found, name, domain):
        return True
    if _USUAL_ENDING.search(domain) or domain.lower().partition(".")[0] in _PROVIDERS:
        return False
    if domain.lower().rpartition(".")[2] not in TOP_LEVEL_DOMAINS:
        return not _ends_before_a_sentence(domain)
    is_short = len(name.removesuffix(".T")) <= 2
    return bool(
        _CALLED.match(found.after)
        or (found.after.startswith("(") and _METHOD_OR_DOMAIN.search(domain))
        or _ATTRIBUTE.search(domain)
        or (is_short and _ASSIGNED.search(found.before))
    )


def _ends_before_a_sentence(domain: str) -> bool:
    """As in `a@uni-bonn.de.Please`, where the space after the full stop was lost."""
    *labels, last = domain.split(".")
    return len(labels) > 1 and len(labels[-1]) == 2 and last.istitle()


def _is_a_password_and_host(found: Found) -> bool:
    is_example = found.text.lower().startswith(("password@", "pass@")) and found.before[-1:] == ":"
    return is_example or ("@" in found.text and bool(_USER_BEFORE.search(found.before)))


def _is_a_message_id(found: Found) -> bool:
    return bool(_MESSAGE_ID_BEFORE.search(found.before))


_RULES = [
    *also_escaped(Rule(AT_SIGN, rf"{_LOCAL}\\?@(?:{_DOMAIN})", _is_mailbox)),
    *also_escaped(  # a page or a picture that is named after an address
        Rule(
            AT_SIGN,
            rf"{_LOCAL}@(?:[\w-]{{1,63}}+\.){{1,6}}(?:com|net|org|edu|cn|hk|tw)"
            r"(?=\.(?:png|jpe?g|gif|json|html)\b)",
            since=2,
        )
    ),
    Rule(
        Trigger(("[at]", "(at)", "[AT]", "(AT)"), 80, 128),
        rf"{_LOCAL} ?[\[(](?i:at)[\])] ?{_SPELLED_DOMAIN}",
    ),
    Rule(
        Trigger(tuple(f"#{name}." for name in _PROVIDERS), 128, 16, one_word=True),
        rf"{_LOCAL}#\w+\.(?:com(?:\.cn)?|cn|net)\b",
    ),
    Rule(  # "look at example dot com" is no address, so these need a word that says so
        Trigger((" @ ", " dot", " DOT"), 128, 128),
        rf"{_LOCAL} (?:@|(?i:at)(?= [\w.-]{{1,63}} (?i:dot) )) (?!\d+\.\d){_SPELLED_DOMAIN}",
        lambda found: found.follows(_CUE),
    ),
]
_EXEMPTIONS = [
    Exemption(_is_code, since=2),
    Exemption(_is_a_password_and_host, since=2),
    Exemption(_is_a_message_id, since=2),
]

KIND = Kind("e-mail addresses", _RULES, exemptions=_EXEMPTIONS, field_rules=_RULES)
