# shellcheck shell=bash
# Completion for ncclpreflight. It asks the binary for options, commands, profiles and checks.

# The words that may follow $2, where $1 is the binary.
_ncclpreflight_values() {
    case $2 in
    --profile | show) "$1" profile list | awk '/^[a-z]/ { print $1 }' ;;
    explain) "$1" list | awk '{ print $1 }' ;;
    --only | --skip | --require) "$1" list | awk '{ print $1; sub(/\..*/, "", $1); print $1 }' ;;
    --format | --context)
        "$1" --help | sed -n -E "/^  $2 /{ s/^  $2 [A-Z]+ +(.*: )?//; s/\(default\)|,| or / /g; p; }"
        ;;
    profile) "$1" --help | grep -oE '(ncclpreflight|\|) profile [a-z]+' | awk '{ print $3 }' ;;
    esac
}

_ncclpreflight() {
    local binary=${1/#\~/$HOME} current=$2 previous=$3 prefix='' words i
    for ((i = 1; i < COMP_CWORD; i++)); do
        [ "${COMP_WORDS[i]}" = -- ] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
        elif ((i + 1 == COMP_CWORD)); then
            mapfile -t COMPREPLY < <(compgen -c -- "$current")
        fi
        return
    done
    [ "$previous" = = ] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ $current == -* ]]; then
        words=$("$binary" --help | awk '/^  --/ { print $1 }')
    elif ((COMP_CWORD == 1)); then
        words=$("$binary" --help | sed -n '/^Usage:/,/^$/p' | grep -oE '(^  ncclpreflight|\|) [a-z]+' | awk '{ print $2 }')
    else
        words=$(_ncclpreflight_values "$binary" "$previous" 2>/dev/null)
        [[ $current == *,* ]] && prefix=${current%,*},
    fi
    mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$words" -- "${current#"$prefix"}" | sort -u)
}

complete -o default -F _ncclpreflight ncclpreflight
