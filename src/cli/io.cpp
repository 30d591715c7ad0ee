#include "cli/io.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "os/files.h"

namespace preflight {

void print(int descriptor, const std::string& text) {
    if (!write_all(descriptor, text) && errno != EPIPE && descriptor != STDERR_FILENO)
        throw InputError("cannot write the output: " + system_error_text());
}

void complain(const std::string& message) {
    print(STDERR_FILENO, "ncclpreflight: " + join(mapped(split(message, "\n"), printable), "\n") + "\n");
}

void show_progress(const std::string& text) {
    if (isatty(STDERR_FILENO) != 0) print(STDERR_FILENO, "\r\x1b[K" + printable(text));
}

Style style_for(int descriptor) {
    constexpr std::size_t narrowest = 40;
    constexpr std::size_t widest = 120;
    Style style;
    if (isatty(descriptor) == 0) return style;
    style.is_terminal = true;
    if (winsize size{}; ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        style.width = std::clamp<std::size_t>(size.ws_col, narrowest, widest);
    const char* no_colour = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    style.colour =
        (no_colour == nullptr || *no_colour == '\0') && (terminal == nullptr || terminal != std::string("dumb"));
    return style;
}

} // namespace preflight
