"""How byte-level tokenizers write bytes: printable ones as themselves, others from U+0100 on."""

_PRINTABLE = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]
_TO_LETTER = {byte: 0x100 + place for place, byte in enumerate(_OTHERS)}
_TO_BYTE = {letter: byte for byte, letter in _TO_LETTER.items()}


def spell(data: bytes) -> str:
    return data.decode("latin-1").translate(_TO_LETTER)


def unspell(token: str) -> bytes:
    return token.translate(_TO_BYTE).encode("latin-1")
