#!/bin/sh
# Install the system libraries that Qt needs on Debian and its relatives, or say how to.
set -eu
command -v apt-get >/dev/null || exit 0

present=$(PATH="$PATH:/sbin" ldconfig -p)
missing=""
while read -r library package; do
    case "$present" in *"$library"*) ;; *) missing="$missing $package" ;; esac
done <<LIST
libEGL.so.1 libegl1
libGL.so.1 libgl1
libglib-2.0.so.0 libglib2.0-0
libdbus-1.so.3 libdbus-1-3
libfontconfig.so.1 libfontconfig1
libxkbcommon.so.0 libxkbcommon0
libgssapi_krb5.so.2 libgssapi-krb5-2
libxkbcommon-x11.so.0 libxkbcommon-x11-0
libxcb-cursor.so.0 libxcb-cursor0
libxcb-icccm.so.4 libxcb-icccm4
libxcb-keysyms.so.1 libxcb-keysyms1
libxcb-image.so.0 libxcb-image0
libxcb-randr.so.0 libxcb-randr0
libxcb-render-util.so.0 libxcb-render-util0
libxcb-shape.so.0 libxcb-shape0
libxcb-xinerama.so.0 libxcb-xinerama0
libnss3.so libnss3
libasound.so.2 libasound2-dev
libgbm.so.1 libgbm1
libxkbfile.so.1 libxkbfile1
libXcomposite.so.1 libxcomposite1
libXdamage.so.1 libxdamage1
libXrandr.so.2 libxrandr2
libXtst.so.6 libxtst6
LIST
# libasound2-dev stands in for a library whose package name differs between releases.
[ -d /usr/share/fonts/truetype ] || missing="$missing fonts-dejavu-core"
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
else
    printf 'Qt may need system libraries that are missing. To install them:\n\n' >&2
    printf '    sudo apt-get install%s\n\n' "$missing" >&2
fi
