#!/bin/sh
# Puts GPU Explorer in this user's application menu and in ~/.local/bin. The folder stays where it is.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
command=$HOME/.local/bin/gpu-explorer
icons=$data/icons/hicolor/512x512/apps

mkdir -p "$(dirname "$command")" "$data/applications" "$icons"
ln -sf "$here/gpu-explorer" "$command"
cp "$here/gpu-explorer.png" "$icons/"
# A desktop session's PATH may lack ~/.local/bin.
{
    grep -v '^Exec=' "$here/gpu-explorer.desktop"
    printf 'Exec="%s" %%f\n' "$command"
} >"$data/applications/gpu-explorer.desktop"
echo "GPU Explorer is in the menu, and at $command."
