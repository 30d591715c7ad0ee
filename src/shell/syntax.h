// A shell script as a tree.
#pragma once

#include "base/text.h"

namespace preflight {

/// It points into the script's text.
struct Syntax {
    enum class Kind {
        list, ///< chains, each perhaps followed by `background`
        background,
        chain,    ///< pipelines, with a `symbol` between each two
        pipeline, ///< perhaps the `symbol` !, then commands
        command,  ///< words and redirections
        compound, ///< one of the kinds up to `test`, then redirections
        group,
        subshell,
        if_clause, ///< lists: conditions and branches in turn, and perhaps a last branch
        while_loop,
        until_loop,
        for_loop,     ///< a name, perhaps `array`, and a list
        counted_loop, ///< `arithmetic` and a list
        case_clause,  ///< a word, then items
        test,         ///< [[ ]]
        case_item,    ///< words and a list
        function,     ///< a name and a compound
        redirection,  ///< a symbol, a word, and perhaps `here_document`
        here_document,
        word,     ///< the kinds below
        assignee, ///< NAME=, NAME+= or NAME[INDEX]=
        array,
        literal,
        escaped,
        single_quoted,
        ansi_quoted,
        double_quoted,
        parameter, ///< perhaps a symbol, a name, perhaps an index, and perhaps a symbol and a word
        name,
        index,
        symbol,
        arithmetic,
        substitution,
        backquoted,
        process, ///< <( )
        extended_pattern,
    };

    Kind kind = Kind::list;
    std::string_view text;
    int line = 0;
    std::vector<Syntax> parts;

    const Syntax* find(Kind wanted) const {
        for (const Syntax& part : parts)
            if (part.kind == wanted) return &part;
        return nullptr;
    }
};

struct ParsedScript {
    Syntax commands;    ///< a list, as far as the text is well formed
    int error_line = 0; ///< where the first command starts that is not
};

ParsedScript parse_script(std::string_view text);
/// Its `commands` are the parts of a word.
ParsedScript parse_here_document(std::string_view text);

} // namespace preflight
