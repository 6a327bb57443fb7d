# Bash splits words at `:`, `@` and `=`, which item names hold. This completes the whole word, and gives back the part
# that bash will replace.
_ctx() {
    local line=${COMP_LINE:0:COMP_POINT} COMP_WORDS COMP_CWORD
    # shellcheck disable=SC2162 # A backslash keeps a space inside its word.
    IFS=' ' read -a COMP_WORDS <<<"$line"
    [[ $line == *[^\\]' ' ]] && COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    local word=${COMP_WORDS[COMP_CWORD]#[\"\']}
    _clap_complete_ctx "$1" "$word"
    COMPREPLY=("${COMPREPLY[@]#"${word%"$2"}"}")
}
complete -o nospace -o bashdefault -F _ctx ctx
