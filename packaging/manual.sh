#!/usr/bin/env bash
# Prints a man page: TEMPLATE, with the --help of PROGRAM and of each of its commands at @HELP@.
# Usage: manual.sh PROGRAM TEMPLATE
set -euo pipefail
shopt -s inherit_errexit
program=$1
template=$2

# Help is a "Usage:" line, paragraphs, and lists under a "Title:" line. A list's entry is a command,
# or a flag's spellings and the name of its value, and then what it does.
to_roff() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/^\./\\\&./' |
        awk '
        function paragraph() { if (apart) print ".PP"; apart = 0 }
        /^$/ { apart = 1; next }
        /^Run ".* COMMAND \\-\\-help"/ { next }
        /^Usage: / { print "\\fB" substr($0, 8) "\\fR"; next }
        /^[A-Z][^.]*:$/ && apart { paragraph(); print "\\fI" $0 "\\fR"; next }
        /^  (\\-|[a-z])/ {
            sub(/^ +/, "")
            match($0, /^([^ ]+, )*[^ ]+/)
            name = substr($0, 1, RLENGTH)
            rest = substr($0, RLENGTH + 1)
            value = ""
            if (name ~ /^\\-/ && match(rest, /^ [A-Z][^ a-z]* /)) {
                value = " \\fI" substr(rest, 2, RLENGTH - 2) "\\fR"
                rest = substr(rest, RLENGTH)
            }
            sub(/^ +/, "", rest)
            print ".TP\n\\fB" name "\\fR" value "\n\\&" rest
            apart = 0
            next
        }
        { paragraph(); print }'
}

# describe [COMMAND...]: that command, and all beneath it.
describe() {
    local help command commands
    help=$("$program" "$@" --help)
    (($# == 0)) || echo ".SS ${program##*/} $*"
    to_roff <<<"$help"
    mapfile -t commands < <(sed -n '/^Commands:$/,/^$/s/^  \([^ ]*\) .*/\1/p' <<<"$help")
    for command in "${commands[@]}"; do
        describe "$@" "$command"
    done
}

version=$("$program" --version)
while IFS= read -r line; do
    if [[ $line == @HELP@ ]]; then
        describe
    else
        printf '%s\n' "${line//@VERSION@/$version}"
    fi
done <"$template"
