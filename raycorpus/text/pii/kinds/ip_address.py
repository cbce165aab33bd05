"""Public IP addresses, but not the versions and section numbers that also have four parts."""

import ipaddress
import re
from itertools import pairwise

from raycorpus.text.pii.context import Found, words
from raycorpus.text.pii.rules import Exemption, Kind, Rule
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


# Public resolvers, by operator, and last the addresses of example.com.
_WELL_KNOWN_ADDRESSES = """
    8.8.8.8 8.8.4.4 2001:4860:4860::/112
    1.1.1.0/24 1.0.0.0/24 2606:4700:4700::/112 2606:4700::1111
    9.9.9.0/24 149.112.112.0/24 2620:fe::/112
    208.67.220.0/24 208.67.222.0/24 2620:119:35::35 2620:119:53::53
    4.2.2.0/29 209.244.0.3 209.244.0.4 64.6.64.6 64.6.65.6 8.26.56.26 8.20.247.20
    94.140.14.0/24 94.140.15.0/24 185.228.168.0/24 185.228.169.0/24 77.88.8.0/24
    76.76.2.0/24 76.76.10.0/24 84.200.69.80 84.200.70.40 156.154.70.0/24 156.154.71.0/24
    114.114.114.0/24 114.114.115.0/24 223.5.5.5 223.6.6.6 2400:3200::1 2400:3200:baba::1
    119.29.29.29 119.28.28.28 182.254.116.116 1.12.12.12 120.53.53.53 2402:4e00::/112
    180.76.76.76 2400:da00::6666 1.2.4.8 210.2.4.8 101.226.4.6 218.30.118.6 240c::/112
    168.95.1.1 168.95.192.1 101.101.101.101 101.102.103.104
    93.184.216.34 93.184.215.14 2606:2800:220:1:248:1893:25c8:1946
"""
_WELL_KNOWN = [ipaddress.ip_network(one) for one in _WELL_KNOWN_ADDRESSES.split()]
_MADE_UP_IPV4 = re.compile(r"1\.[12]\.[0-4]\.\d+|(\d+\.\d+)\.\1|(\d+)\.\2\.\2\.\d+")
_MADE_UP_IPV6 = words(r"\A(?:3ffe|\w+:0*):|:(?:cafe|dead|beef|babe)\b")  # 3ffe: was for trials
_PREFIX_LENGTH = words(r"/(\d\d?)(?![\d./])")
_TESTED = words(r"\bassert.*\Z|\bip(?:v[46]|_)(?:address|network|interface)\(\s*['\"]\Z")
_OID = re.compile(r"1\.3\.(?:6|14|36|101|132)\.|2\.5\.(?:[4-6]|29)\.|2\.23\.(?:42|133|140)\.")
_NUMBERING_BEFORE = words(
    r"(?:\b(?:rfc ?\d+|oid|ec|sec|para(?:graph)?|table|figure|appendix|annex|step|rule)"
    r"|_oid|prior to)[ .,:=(#'\"]{1,4}\Z"
    r"|(?:驱动程[式序]|(?:linux|android|系统) ?核心)[ :]{0,2}\Z"
)
_DOWNLOAD_AFTER = words(r" ?(?:官[方网網]|[绿綠]色|最新|破解|中文|免[费費]|安卓|下[载載])")
_MACHINE = words(
    r"[机機]器|密[码碼]|端口|[节節][点點]|[网網]段|\b(?:port|login|tcp|udp|nat)\b| -h ?\Z"
)


def _is_nobodys(found: Found) -> bool:
    """A public service, a whole network, or what people type when they need an example."""
    address = ipaddress.ip_address(found.text)
    if any(address in network for network in _WELL_KNOWN) or _TESTED.search(found.before):
        return True
    if isinstance(address, ipaddress.IPv6Address):
        wraps_private = address.sixtofour and not address.sixtofour.is_global
        return bool(wraps_private or _MADE_UP_IPV6.search(found.text) or found.before[-2:] == "::")
    if found.after.startswith(".in-addr"):
        return not ipaddress.ip_address(address.packed[::-1]).is_global
    steps = [b - a for a, b in pairwise(address.packed)]
    prefix = _PREFIX_LENGTH.match(found.after)
    network_bits = int(prefix[1]) if prefix and int(prefix[1]) <= 24 else 16
    return bool(
        int(address) % (1 << 32 - network_bits) == 0
        or steps[0] == steps[1] == steps[2]  # 11.22.33.44
        or steps[0] == steps[1] == 1  # 5.6.7.100
        or found.digits in "1234567890"
        or _MADE_UP_IPV4.fullmatch(found.text)
    )


def _is_a_numbering(found: Found) -> bool:
    """An OID, a section or a version. With parts this small, an address needs a word to say so."""
    if ":" in found.text:
        return False
    a, b, c, d = map(int, found.text.split("."))
    if _NUMBERING_BEFORE.search(found.before) and max(a, b) <= 30:
        return True
    if _PORT_OR_MASK.match(found.after):
        return False
    if max(a, b) <= 30 and _DOWNLOAD_AFTER.match(found.after):
        return True
    if _OID.match(found.text):
        return not found.follows(_ADDRESS_WORDS)
    is_small = max(a, b) <= 20 and c <= 30 and d < 100
    return is_small and not (
        _is_used_as_an_address(found) or _MACHINE.search(found.line_before + found.after[:8])
    )


KIND = Kind(
    "public IP addresses",
    [
        Rule(
            ADDRESS,
            r"(?<!\d)(?<!\d\.)\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)",
            _is_public_ipv4,
            first=r"\d",
        ),
        Rule(
            ADDRESS,
            rf"(?<!{_HEX})(?<!{_HEX}{{4}}:)[23]{_HEX}{{3}}(?:::?{_HEX}{{1,4}}){{1,7}}(?!\w)",
            _is_public,
            first="[23]",
        ),
    ],
    exemptions=[Exemption(_is_nobodys, since=2), Exemption(_is_a_numbering, since=2)],
)
