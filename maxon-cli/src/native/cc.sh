#!/bin/sh
# Compiles the C inside a crate with the command in MAXON_CC. That command knows its target, and zig does not understand
# the name for it that a build script adds.
for word; do
    shift
    case $word in
    --target=*) ;;
    *) set -- "$@" "$word" ;;
    esac
done
eval "exec $MAXON_CC \"\$@\""
