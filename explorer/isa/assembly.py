"""What both assembly dialects share: comments, labels, line directives and data."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PureWindowsPath

from explorer.compiler.listing import Listing
from explorer.errors import Diagnostic, UnsupportedInstructionError
from explorer.isa.lowering import UnreadableError
from explorer.isa.program import Data, Instruction, Late
from explorer.isa.symbols import Expression, integer

_CODE = re.compile(r'(?:"(?:\\.|[^"\\])*"|[^;"/]|/(?!/))*')
_LABEL = re.compile(r'("[^"]+"|[\w.$]+):(?!:)\s*')
_STRING = re.compile(r'"((?:\\.|[^"\\])*)"')
_NUMBER_BYTES = {".byte": 1, ".short": 2, ".2byte": 2, ".long": 4, ".4byte": 4, ".quad": 8, ".8byte": 8}
_DATA_SECTIONS = (".text", ".rodata", ".data", ".bss")
MAX_DATA_BYTES = 1 << 30


@dataclass(frozen=True)
class Statement:
    text: str
    listing_line: int
    source_line: int

    def instruction(self, mnemonic: str = "") -> Instruction:
        text = " ".join(self.text.split())
        return Instruction(text, mnemonic or text.split()[0], self.listing_line, self.source_line)


class Assembly:
    """A listing split into its statements, and everything around them."""

    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.statements: list[Statement] = []
        self.labels: dict[str, int] = {}  # the index of the statement that follows
        self.assigned: dict[str, int] = {}
        self.descriptors: dict[str, dict[str, str]] = {}
        self.configs: dict[str, list[int]] = {}  # r600's register writes, by the kernel that follows them
        self._contents: dict[str, bytearray] = {}
        self._pointers: dict[str, dict[int, tuple[int, Late]]] = {}
        self.data_symbols: dict[str, list[str]] = {}  # those that each datum names
        self._section, self._datum, self._kernel = ".text", "", ""
        self._config: list[int] = []
        self._user_files: set[str] = set()
        self._source_line = 0
        in_metadata = False
        for number, line in enumerate(listing.text.split("\n"), start=1):
            text = (_CODE.match(line) or [""])[0].strip()
            if text in (".amdgpu_metadata", ".end_amdgpu_metadata"):
                in_metadata = text == ".amdgpu_metadata"
            elif text and not in_metadata:
                try:
                    self._read(text, number, line)
                except (UnreadableError, IndexError, ValueError) as error:
                    cause = error if isinstance(error, UnreadableError) else "it is malformed"
                    raise self.refusal([(Statement(text, number, 0), str(cause))]) from error

    @property
    def data(self) -> dict[str, Data]:
        return {
            name: Data(bytes(content), self._pointers.get(name, {}))
            for name, content in self._contents.items()
            if content
        }

    def is_data(self, name: str) -> bool:
        return bool(self._contents.get(name))

    def refusal(self, problems: list[tuple[Statement, str]]) -> UnsupportedInstructionError:
        return UnsupportedInstructionError(
            *(
                Diagnostic(
                    f"cannot run '{' '.join(statement.text.split())}' "
                    f"(line {statement.listing_line} of the listing): {cause}",
                    self.listing.file_name,
                    statement.source_line,
                )
                for statement, cause in problems
            )
        )

    def _read(self, text: str, number: int, line: str) -> None:
        while label := _LABEL.match(text):
            self._define(label[1].strip('"'))
            text = text[label.end() :]
        name, *rest = text.split(None, 1) or [""]
        if name.startswith("."):
            self._directive(name, "".join(rest), line)
        elif assignment := re.fullmatch(r"([\w.$]+)\s*=(.*)", text):
            self._directive(".set", f"{assignment[1]},{assignment[2]}", line)
        elif text:
            self.statements.append(Statement(text, number, self._source_line))
            self._datum = ""

    def _define(self, label: str) -> None:
        if self._section.startswith(".text"):
            self.labels[label] = len(self.statements)
            if self._config:
                self.configs[label], self._config = self._config, []
        if self._section.startswith(_DATA_SECTIONS) and not label.endswith("$local"):
            self._datum = label

    def _directive(self, name: str, rest: str, line: str) -> None:
        words = [word.strip() for word in rest.split(",")]
        if name in _DATA_SECTIONS or name == ".section":
            self._section, self._datum = words[0].strip('"') if name == ".section" else name, ""
        elif name == ".file" and (paths := _STRING.findall(rest)):
            if PureWindowsPath(_unescape(paths[-1]).decode(errors="replace")).name == self._base_name:
                self._user_files.add(rest.split()[0])
        elif name == ".loc":
            self._locate(*rest.split()[:2], line)
        elif name == ".set":
            # LLVM also sets resource counts, with functions such as max() that no instruction needs.
            with suppress(UnreadableError):
                if isinstance(value := Expression(words[1], assigned=self.assigned).value, int):
                    self.assigned[words[0]] = value
        elif name in (".amdhsa_kernel", ".end_amdhsa_kernel"):
            self._kernel = rest.strip('"')
        elif self._kernel and name.startswith(".amdhsa_"):
            self.descriptors.setdefault(self._kernel, {})[name.removeprefix(".amdhsa_")] = rest
        elif self._section == ".AMDGPU.config" and name == ".long":
            self._config.append(integer(rest))
        elif name in (".comm", ".lcomm"):
            self._contents[words[0].strip('"')] = bytearray(_data_size(words[1]))
        elif self._datum:
            self._add_data(name, rest, words)

    @property
    def _base_name(self) -> str:
        return PureWindowsPath(self.listing.file_name).name

    def _locate(self, file: str, line_number: str, line: str) -> None:
        if file in self._user_files:
            self._source_line = integer(line_number)
        else:
            # Code inlined from a header belongs to the user's call, which LLVM names in the comment.
            caller = re.search(rf"@\[ (?:[^\[]*[/\\])?{re.escape(self._base_name)}:(\d+)", line)
            self._source_line = int(caller[1]) if caller else 0

    def _add_data(self, name: str, rest: str, words: list[str]) -> None:
        content = self._contents.setdefault(self._datum, bytearray())
        if size := _NUMBER_BYTES.get(name):
            for word in words:
                expression = Expression(word, assigned=self.assigned)
                value = expression.value
                if not isinstance(value, int):
                    self._pointers.setdefault(self._datum, {})[len(content)] = (size, value)
                    self.data_symbols.setdefault(self._datum, []).extend(expression.symbols)
                    value = 0
                content += (value % (1 << 8 * size)).to_bytes(size, "little")
        elif name in (".zero", ".space", ".skip"):
            content += bytes([integer(words[1]) & 255 if words[1:] else 0]) * _data_size(words[0])
        elif name in (".ascii", ".asciz", ".string"):
            for text in _STRING.findall(rest):
                content += _unescape(text) + (b"" if name == ".ascii" else b"\0")
        elif name == ".base64":
            content += base64.b64decode(rest.strip('"'))
        elif name == ".size":
            self._datum = ""


def _data_size(text: str) -> int:
    size = integer(text)
    if not 0 <= size <= MAX_DATA_BYTES:
        raise UnreadableError("a variable may hold at most 1 GiB")
    return size


def _unescape(text: str) -> bytes:
    return text.encode().decode("unicode_escape").encode("latin-1", errors="replace")
