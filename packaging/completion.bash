# shellcheck shell=bash
# Bash completion for trajrun. It asks the program's --help, so it knows every command and flag.

# Offers those of the arguments that begin with $word. Unlike compgen -W, it expands nothing.
_trajrun_offer() {
    local choice
    for choice in "$@"; do
        [[ $choice != "$word"* ]] || COMPREPLY+=("$choice")
    done
}

_trajrun_scenarios() {
    local i path suite names=()
    suite=$(dirname "$(readlink -f "$(type -P "$program")")")/../share/trajrun
    for ((i = 1; i < COMP_CWORD - 1; i++)); do
        [[ ${COMP_WORDS[i]} == --suite ]] || continue
        [[ ${COMP_WORDS[i + 1]} != = ]] || ((i++))
        suite=${COMP_WORDS[i + 1]/#\~/$HOME}
    done
    [[ ! -d $suite/scenarios ]] || suite+=/scenarios
    for path in "$suite"/*.yaml "$suite"/*/task.toml; do
        [[ -f $path ]] || continue
        path=${path%/task.toml}
        path=${path##*/}
        names+=("$(printf %q "${path%.yaml}")")
    done
    _trajrun_offer "${names[@]}"
}

# _trajrun_value FLAG NAME: NAME is what the help calls the flag's value.
_trajrun_value() {
    case $1:$2 in
    --scenario:*) _trajrun_scenarios ;;
    --model:*) _trajrun_offer reference ;;
    --agent:*) _trajrun_offer builtin hermes openclaw claude-code codex opencode ;;&
    *:F | *FILE | *:PATH | *:LIST | *:RUN) compopt -o default 2>/dev/null ;;
    *:DIR) compopt -o dirnames 2>/dev/null ;;
    esac
}

_trajrun() {
    local program=${1/#\~/$HOME} word=$2 previous=$3 command=() choices help at value

    COMPREPLY=()
    # Only a word that the help lists as a command is ever passed to the program.
    for ((at = 1; ; at++)); do
        help=$("$program" "${command[@]}" --help 2>/dev/null) || return 0
        mapfile -t choices < <(sed -n '/^Commands:$/,/^$/s/^  \([^ ]*\) .*/\1/p' <<<"$help")
        ((${#choices[@]})) || break
        if ((at == COMP_CWORD)); then
            [[ $word != -* ]] || choices=(--help)
            [[ $word != -* || $at != 1 ]] || choices+=(--version)
            _trajrun_offer "${choices[@]}"
            return 0
        fi
        [[ " ${choices[*]} " == *" ${COMP_WORDS[at]} "* ]] || return 0
        command+=("${COMP_WORDS[at]}")
    done

    # Bash makes three words of --flag=value.
    [[ $word != = ]] || word=
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    choices=(--help)
    while IFS= read -r value; do
        [[ $value =~ ^\ \ ((-[^ ,]+)(,\ (-[^ ,]+))?)\ ([A-Z][^ ]*)? ]] || continue
        choices+=("${BASH_REMATCH[4]:-${BASH_REMATCH[2]}}")
        if [[ ${BASH_REMATCH[5]} && ", ${BASH_REMATCH[1]}, " == *", $previous, "* ]]; then
            _trajrun_value "${choices[-1]}" "${BASH_REMATCH[5]}"
            return 0
        fi
    done <<<"$help"

    if [[ $word == -* ]]; then
        _trajrun_offer "${choices[@]}"
    elif [[ ${help%%$'\n'*} == *" SCENARIO "* ]]; then
        _trajrun_scenarios
    else
        compopt -o default 2>/dev/null
    fi
    return 0
}

complete -F _trajrun trajrun
