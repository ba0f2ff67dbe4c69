#!/usr/bin/env bash
# Prints how many instructions each routine in assembly takes, when the program STROP runs an
# example with this system's compiler and QEMU. The C around the routines is left out.
set -euo pipefail

strop=${1:?usage: count-routines.sh STROP}
examples=$(dirname "$0")/../../examples
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# So that QEMU logs each instruction. The option was renamed in 8.1.
qemu=$(command -v qemu-system-arm)
one_by_one=-singlestep
[[ $("$qemu" -help) != *one-insn-per-tb* ]] || one_by_one="-accel tcg,one-insn-per-tb=on"
cat >"$work/qemu-system-arm" <<WRAPPER
#!/bin/sh
exec $qemu $one_by_one -d exec,nochain -D $work/log "\$@"
WRAPPER
chmod +x "$work/qemu-system-arm"

for core in cortex-m0plus cortex-m4 cortex-m55; do
  PATH=$work:$PATH "$strop" run "$examples/shapes.tflite" --input "$examples/shapes_input.npy" \
    --target $core >/dev/null
  # An instruction that QEMU stops before is logged again. Routines lie in functions named *_holder.
  awk -v core=$core '/^Trace.*_holder$/ { ++count[$NF] } /^Stopped.*_holder$/ { --count[$NF] }
    END { for (name in count) print "routine", core, name, count[name] }' "$work/log" | sort
done
