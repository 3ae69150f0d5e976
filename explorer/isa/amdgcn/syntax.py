"""One line of amdgcn assembly, split into its mnemonic, operands and modifiers."""

import re
from dataclasses import dataclass, field

from explorer.hardware.processors import Target
from explorer.isa.lowering import UnreadableError
from explorer.isa.symbols import integer

_WORD = re.compile(r"(?:\((?:[^()]|\([^()]*\))*\)|\[(?:[^\[\]]|\[[^\]]*\])*\]|[^\s,])+|,")
_ENCODING = re.compile(r"(?:_e32|_e64|_sdwa|_dpp)+$")
_LITERAL = re.compile(r"-?0x|.*@|\(")
_SHORT_IMMEDIATES = re.compile(
    r"s_(\w+k_|waitcnt|clause|nop|delay|sleep|sendmsg|set_inst|inst_pre|denorm|round|ttrace)"
)
_SHORT_VECTOR_FORMS = re.compile(r"v_((mad|fma)[am]k_|readfirstlane|nop|swap)")


@dataclass
class Line:
    name: str  # the mnemonic without its encoding
    encoding: str
    operands: list[str]
    rest: str  # everything after the mnemonic
    _modifiers: dict[str, str] = field(default_factory=dict)
    _asked: set[str] = field(default_factory=set)

    @classmethod
    def parse(cls, text: str) -> "Line":
        mnemonic, *rest = text.split(None, 1)
        name = _ENCODING.sub("", mnemonic)
        line = cls(name, mnemonic[len(name) :], [], "".join(rest))
        expects_operand = True
        for word in _WORD.findall(line.rest):
            if word != "," and expects_operand:
                line.operands.append(word)
            elif word != ",":
                key, _, value = word.partition(":")
                line._modifiers[key] = value
            expects_operand = word == ","
        return line

    def take(self, count: int) -> list[str]:
        if len(self.operands) != count:
            raise UnreadableError(f"it should have {count} operands")
        return self.operands

    def has(self, *modifiers: str) -> bool:
        self._asked.update(modifiers)
        return not self._modifiers.keys().isdisjoint(modifiers)

    def has_any(self, modifiers: frozenset[str]) -> bool:
        """Unlike `has`, this does not count as having dealt with them."""
        return not modifiers.isdisjoint(self._modifiers)

    def text(self, modifier: str, default: str = "") -> str:
        return self._modifiers[modifier] if self.has(modifier) else default

    def number(self, modifier: str, default: int = 0) -> int:
        return integer(self._modifiers[modifier]) if self.has(modifier) else default

    def numbers(self, modifier: str, count: int, default: int = 0) -> list[int]:
        """A list such as `op_sel:[0,1]`, filled up to `count`."""
        if not self.has(modifier):
            return [default] * count
        values = [integer(word) for word in re.findall(r"\w+", self.text(modifier))]
        return values + [default] * (count - len(values))

    def ignore_modifiers(self) -> None:
        self._asked.update(self._modifiers)

    def check_modifiers(self) -> None:
        """A modifier that nothing looked at would silently give a wrong result."""
        for modifier in sorted(self._modifiers.keys() - self._asked):
            raise UnreadableError(f"the modifier '{modifier}' is not supported here")

    def size(self, target: Target) -> int:
        """Bytes of machine code. LLVM prints a constant in hexadecimal if it needs a literal dword."""
        if re.match(r"s_((buffer_)?load|mem(real)?time)", self.name):
            return 8 if target.has_long_scalar_loads else 4
        if not self.name.startswith(("s_", "v_")) or self.name == "s_setreg_imm32_b32":
            return 8
        if _SHORT_IMMEDIATES.match(self.name):
            return 4
        short = self.name[0] == "s" or self.encoding == "_e32" or _SHORT_VECTOR_FORMS.match(self.name)
        return (4 if short else 8) + 4 * any(_LITERAL.match(operand) for operand in self.operands)
