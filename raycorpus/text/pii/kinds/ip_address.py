"""Public IP addresses, but not the versions and section numbers that also have four parts."""

import ipaddress
import re

from raycorpus.text.pii.context import Found, words
from raycorpus.text.pii.rules import Kind, Rule
from raycorpus.text.pii.scan import ADDRESS

_HEX = r"[\dA-Fa-f]"
_VERSION_WORD = (
    r"版(?![社权面主])本?|固件|内核|驱动|[升降]级|更新[到至]"
    r"|(?:第|(?<!列)表|图|规范|标准|依据) ?\Z|章节|条款|§"
    r"|(?<![a-z])(?:v|ver|\w*versions?|rev|build|revision|release[ds]?|firmware|kernel|driver"
    r"|(?:upgrad|updat|downgrad)\w+|sections?|clause|chapter)(?![a-z])"
)
_ADDRESS_WORD = (
    r"地址|位址|服务器|伺服器|主[机機]|网关|访问|[连連][接線]|来自|登[录入]|部署|攻[击擊]|封禁|解析|代理"
    r"|(?<![a-z])(?:ip(?:v4|s|tables|set)?|addr\w*|\w*servers?|host\w*|dns|gateway|inet|ping|ssh"
    r"|a record|vps|vpn"
    r"|proxy|connect\w*|remote|client|route|allow|deny|block\w*|ban\w*|attack\w*|resolv\w+)"
    r"(?![a-z])|//|@"
)
_PREPOSITION = r"(?<![a-z])(?:at|on|by|via)(?![a-z])"
_NEAREST_WORD = words(rf".*(?:(?P<version>{_VERSION_WORD})|{_ADDRESS_WORD}|{_PREPOSITION})")
_VERSION_AFTER = words(
    r" ?(?:正式|稳定|测试)?版| ?[升降]级[到至]| ?[节条](?![点件])| (?:release|version|build)\b"
    r"|(?:-\d+\.?|[-+])[a-z]|-\d\d?\)|\.(?:tar|zip|el\d)"
)
_PACKAGE_BEFORE = words(r"(?:(?<! -)[a-z][-_]?|[=><~]= ?|(?<![\w./])[a-z]+/)\Z")

_ADDRESS_WORDS = words(rf"(?!//|@)(?:{_ADDRESS_WORD})|(?://|@|\bfrom )\Z")
_PORT_OR_MASK = words(
    r":\d{2,5}\b|/\d\d?(?![\d./])| port\b| - \S+ \[|\.in-addr|-(?:\d+\.){3}\d+(?![.\d])"
)
_FOUR_PARTS = words(r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)")
_RANGE_BEFORE = words(r"(?:\d+\.){3}\d+-\Z")
_NAME_BEFORE = words(
    r"\b(?!(?:from|at|to|is|are|was|and|or|of|for|as|use|using|try):? )[a-z][\w+-]*[):]?[ \t]\(?\Z"
)
_OTHER_SIGN = words(  # of a version: another one, or what is done with one
    r"(?<![\d.])\d+\.\d+(?:\.\d+)?(?!\.?\d)|version|版本|更新|发布|推送|安装"
)


def _is_public(found: Found) -> bool:
    try:
        address = ipaddress.ip_address(found.text)
    except ValueError:
        return False
    return address.is_global and not address.is_multicast


def _is_like_a_version(number: str) -> bool:
    """One address in 250 has parts this small. Those like 8.8.4.4 are the best known of all."""
    a, b, c, d = map(int, number.split("."))
    return a <= 30 and b <= 30 and min(c, d) <= 35 and (a, c) != (b, d)


def _is_used_as_an_address(found: Found) -> bool:
    line = found.before.rpartition("\n")[2]
    near = line if _NAME_BEFORE.search(line) else found.before
    others = _FOUR_PARTS.findall(f"{found.before}|{found.after}")
    return bool(
        _PORT_OR_MASK.match(found.after)
        or _RANGE_BEFORE.search(line)
        or _ADDRESS_WORDS.search(near)
        or _ADDRESS_WORDS.search(found.after.partition("\n")[0] + "\n")
        or not all(map(_is_like_a_version, others))
    )


def _is_called_a_version(found: Found) -> bool:
    parts = [int(part) for part in found.text.split(".")]
    if 0 not in parts and sum(part < 30 for part in parts) < 2:  # as nine addresses in ten are
        return found.before.rstrip(" :").endswith(("版本", "版本号", "version"))
    clause = re.split(r"[\n。;!?]|\. ", found.before[-48:])[-1]
    if nearest := _NEAREST_WORD.match(clause):
        between = re.sub(r"\d+(?:\.\d+)+", "", clause[nearest.end() :])
        if not nearest["version"] and len(between) < 6:
            return False
        is_typical = 0 in parts or sum(part < 30 for part in parts) >= 3
        if nearest["version"] and len(between.encode()) <= (24 if is_typical else 4):
            return True
    return bool(_PACKAGE_BEFORE.search(clause) or _VERSION_AFTER.match(found.after))


def _is_public_ipv4(found: Found) -> bool:
    if not _is_public(found) or _is_called_a_version(found):
        return False
    if not _is_like_a_version(found.text) or _is_used_as_an_address(found):
        return True
    is_heading = re.search(r"(?:\A|\n)[# ]*\Z", found.before) and re.match(
        r"\.? ?[^\W\d]", found.after
    )
    is_named = _NAME_BEFORE.search(found.before)
    return not (is_heading or is_named or _OTHER_SIGN.search(f"{found.before}|{found.after}"))


KIND = Kind(
    "public IP addresses",
    [
        Rule(ADDRESS, r"(?=\d)(?<!\d)(?<!\d\.)\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)", _is_public_ipv4),
        Rule(
            ADDRESS,
            rf"(?<!{_HEX})(?<!{_HEX}{{4}}:)[23]{_HEX}{{3}}(?:::?{_HEX}{{1,4}}){{1,7}}(?!\w)",
            _is_public,
        ),
    ],
)
