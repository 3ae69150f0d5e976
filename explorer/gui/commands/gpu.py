"""The GPU menu."""

from functools import partial
from pathlib import Path

from explorer.gui.commands.menu import Menu
from explorer.gui.state.session import Session
from explorer.gui.widgets.file_dialogs import ask_to_open
from explorer.hardware import MAIN_GPUS, bundled_gpus, load_gpu


class GpuCommands(Menu):
    def __init__(self, session: Session) -> None:
        super().__init__("&GPU", session)
        self.main = []
        for number, name in enumerate(MAIN_GPUS, 1):
            gpu = load_gpu(name)
            tip = f"{gpu.name}: {gpu.chip.architecture}"
            self.main.append(
                self.command(gpu.short_name, partial(self._choose, name), f"Ctrl+{number}", tip=tip)
            )
            self.main[-1].setCheckable(True)
        self.others = self.submenu("&Others", self._list_others)
        self.addSeparator()
        self.command(
            "&What if…", partial(session.pane_wanted.emit, "What if"), tip="Change this chip's figures"
        )
        session.gpu_changed.connect(self._update)
        self._update()

    def _choose(self, choice: str | Path) -> None:
        self.session.choose_gpu(choice)
        self._update()

    def _update(self) -> None:
        for name, action in zip(MAIN_GPUS, self.main, strict=True):
            action.setChecked(name == self.session.gpu_choice)

    def _list_others(self, menu: Menu) -> None:
        for name in bundled_gpus()[len(MAIN_GPUS) :]:
            gpu = load_gpu(name)
            action = menu.command(
                gpu.short_name + ("" if gpu.validated else "\tnot validated"), partial(self._choose, name)
            )
            action.setCheckable(True)
            action.setChecked(name == self.session.gpu_choice)
        menu.addSeparator()
        menu.command("Open a model file…", self._ask_for_model)

    def _ask_for_model(self) -> None:
        if path := ask_to_open(self.parentWidget(), "Open a model", {"Model": [".toml"]}):
            self._choose(path)
