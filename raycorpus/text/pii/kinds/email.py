"""E-mail addresses, plain or disguised, but not the logins and file names that look like them."""

from raycorpus.text.pii.context import Found, words
from raycorpus.text.pii.rules import Kind, Rule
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


KIND = Kind(
    "e-mail addresses",
    [
        Rule(
            Trigger(("@", "＠", r"\u0040", r"\uff20"), 512, 512, one_word=True),
            rf"{_LOCAL}\\?@(?:{_DOMAIN})",
            _is_mailbox,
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
    ],
)
