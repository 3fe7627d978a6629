# bash completion for hwtally. Options come from the command's own --help, and events from `list --names`.

# Completes the last event of a list. Bash splits words at colons, so only what follows the last one is replaced.
_hwtally_events() {
    local program=$1 word=$2
    local last=${word##*[,\{]} name
    local before=${word%"$last"}
    while IFS= read -r name; do
        [[ $name == "$last"* ]] && COMPREPLY+=("$before$name")
    done < <("$program" list --names 2>/dev/null)
    if [[ $word == *:* && $COMP_WORDBREAKS == *:* ]]; then
        COMPREPLY=("${COMPREPLY[@]#"${word%:*}":}")
    fi
    compopt -o nospace +o default 2>/dev/null
}

_hwtally() {
    local line=${COMP_LINE:0:COMP_POINT} words
    read -ra words <<<"$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    local program=${words[0]} command=${words[1]} word=${words[-1]} previous=${words[-2]}
    COMPREPLY=()

    if ((${#words[@]} == 2)); then
        mapfile -t COMPREPLY < <(compgen -W "$("$program" --help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p')" -- "$word")
    elif [[ $previous == -- ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
    elif [[ " ${words[*]:0:${#words[@]}-1} " == *" -- "* ]]; then
        return 0
    elif [[ $previous == --format ]]; then
        mapfile -t COMPREPLY < <(compgen -W "table json yaml csv markdown html" -- "$word")
    elif [[ $previous == --stdout ]]; then
        mapfile -t COMPREPLY < <(compgen -W "pipe null" -- "$word")
    elif [[ $previous == -M || $previous == --metrics ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$("$program" list --format=json dummy |
            sed -n 's/.*"metrics":\[\([^]]*\)].*/\1/p' | grep -o '"name":"[^"]*' | cut -d'"' -f4)" -- "$word")
    elif [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$("$program" "$command" --help 2>/dev/null |
            sed -n 's/^  ....\(--[a-z-]*\).*/\1/p')" -- "$word")
    elif [[ $previous == -e || $previous == --event || $previous == --judge ]] ||
        [[ $previous != -o && $previous != --output && ($command == encode || $command == list) ]]; then
        _hwtally_events "$program" "$word"
    fi
    return 0
}

complete -o default -F _hwtally hwtally
