#!/usr/bin/env bash
# Stands in for `maxon` before a test runner that starts the programs it builds by itself. In place of each program it
# leaves a script that starts it through $MAXON_RUNNER. $MAXON is the real compiler.
set -euo pipefail

output='' previous=''
for word in "$@"; do
    [[ $previous == -o ]] && output=$word
    previous=$word
done
"$MAXON" "$@"
[[ -n $output ]] || exit 0
mv "$output" "$output.real"
printf '#!/usr/bin/env bash\nexec %s %q "$@"\n' "$MAXON_RUNNER" "$output.real" >"$output"
chmod +x "$output"
