# Sourced by the scripts beside the README. `prepare EXTRAS` leaves everything installed in $root/.venv.

root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
python="python$(<"$root/.python-version")"

# What Qt needs on a bare Debian or Ubuntu. Other systems' desktops have it already.
SYSTEM_PACKAGES=(
    libegl1 libgl1 libdbus-1-3 libfontconfig1 fonts-dejavu-core libxkbcommon0 libxkbcommon-x11-0 libx11-6 libx11-xcb1
    libxcb-{cursor0,icccm4,keysyms1,image0,randr0,render-util0,shape0,xkb1,util1,sync1,xfixes0,shm0}
)

is_installed() {
    [[ "$(dpkg-query -W -f '${Status}' "$@" 2>/dev/null)" == *"ok installed"* ]]
}

install_system_packages() {
    command -v apt-get >/dev/null || return 0
    local missing=() package as_root=()
    for package in "${SYSTEM_PACKAGES[@]}" "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    is_installed libglib2.0-0 libglib2.0-0t64 || missing+=(libglib2.0-0)
    "$python" -c 'import ensurepip' 2>/dev/null || missing+=("$python-venv")
    ((${#missing[@]})) || return 0
    echo "Installing system packages: ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

prepare() {
    local stamp="$root/.venv/installed-$1"
    if ! "$python" -c '' 2>/dev/null; then
        echo "BEI Studio needs $python, which was not found. Not all of its libraries are built for later ones yet." >&2
        return 1
    fi
    install_system_packages
    [ -x "$root/.venv/bin/$python" ] || "$python" -m venv --clear "$root/.venv"
    cmp -s "$root/pyproject.toml" "$stamp" && return
    echo "Installing BEI Studio into $root/.venv" >&2
    "$root/.venv/bin/pip" install --quiet --editable "$root[$1]" >&2
    cp "$root/pyproject.toml" "$stamp"
}
