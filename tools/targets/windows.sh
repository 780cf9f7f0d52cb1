# A MinGW-w64 wheel, on conda-forge's Python for Windows under Wine.

export WINEPREFIX=$folder/wine WINEDEBUG=-all
# Wine's own C library lacks functions that NumPy needs. Its .NET and browser are not wanted.
export WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml='
# Temporary folders are on C:, where a path with no drive would be looked for.
[ -z "${SKW2V_DATA:-}" ] || SKW2V_DATA=Z:$(realpath "$SKW2V_DATA")

build() {
  need_debian wine wine64 gcc-mingw-w64-x86-64-win32
  # Before Python 3.13, Dask waits for ever for Windows's coarse clock, which Wine lacks.
  need_conda "$folder/host" --platform win-64 python=3.13
  rm -f "$folder/host/DLLs/_wmi.pyd" # It hangs under Wine, and `platform` does without it.
  [ -d "$WINEPREFIX" ] || wine winecfg -v win10
  # polars, which some tests use, takes random bytes from a DLL that Wine 8 lacks.
  printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$folder/random.def"
  x86_64-w64-mingw32-gcc -shared "$folder/random.def" -o "$folder/host/bcryptprimitives.dll"
  make_venv 3.13
  cross_file windows x86_64 x86_64-w64-mingw32
  cross_build_wheel 3.13 win-amd64 .cp313-win_amd64.pyd include python313.dll
  install_wheel --python-platform windows --target "$folder/host/Lib/site-packages"

  local needed
  needed=$(x86_64-w64-mingw32-objdump -p "$folder"/meson/*.pyd | awk '/DLL Name/ { print $3 }')
  if grep -viE '^(kernel32|msvcrt|python313)\.dll$' <<<"$needed"; then
    echo "The wheel needs these DLLs, which Windows does not have." >&2
    return 1
  fi
}

# Python cannot start on a Unix terminal or file there, so its standard streams are pipes.
run_python() { : | WINEPATH=$folder/host/Library/bin wine "$folder/host/python.exe" -P "$@" 2>&1 | cat; }
